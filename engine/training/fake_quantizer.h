// Fake quantization of weights: the model computes with rounded values, and the optimizer updates the
// unrounded ones.
#pragma once

#include "engine/formats/estimators.h"
#include "engine/training/optimizer_state.h"
#include "engine/training/problem.h"

namespace quantscope {

// An integer grid to round to, and the estimator that carries gradients back through the rounding.
struct FakeQuantizer {
  SteSettings grid;  // if it gives a step, every tensor starts with that step
  const Estimator* estimator = nullptr;
};

// A fake quantizer during one run. It keeps a step for each quantized tensor, and learns those steps with
// 32-bit Adam if the estimator gives them a gradient. All parameters and gradients passed to it must be
// finite.
class WeightQuantizer {
 public:
  // `tensors` are the indices in `start` of the tensors to quantize. There must be at least one.
  WeightQuantizer(const FakeQuantizer& definition, std::vector<std::size_t> tensors, const Tensors& start,
                  Execution& execution, WorkerQueue& worker);

  // Returns the parameters with the quantized tensors rounded to their grids.
  [[nodiscard]] Tensors forward(Tensors parameters) const;
  // Turns the gradients of the rounded parameters into those of the unrounded ones, and updates learned
  // steps.
  Tensors backward(const Tensors& parameters, Tensors gradients, const math::AdamStep& update);

  // Returns the integer codes of all the quantized weights, one tensor after another.
  [[nodiscard]] std::vector<float> codes(const Tensors& parameters) const;
  // Returns the share of the quantized weights to which the estimator passes no gradient.
  [[nodiscard]] double dead_share(const Tensors& parameters) const;
  // Returns whether a learned step has shrunk to kStepFloor.
  [[nodiscard]] bool has_collapsed_step() const;
  [[nodiscard]] const std::vector<float>& steps() const { return steps_; }

 private:
  struct Pass {
    std::vector<float> forward;
    std::vector<float> gradient;
    double step_gradient = 0;
  };

  // Runs the kernel on the quantized tensor number `which`.
  Pass run_kernel(const Tensors& parameters, std::size_t which, const float* upstream) const;

  FakeQuantizer definition_;
  std::vector<std::size_t> tensors_;
  WorkerQueue& worker_;
  std::vector<float> steps_;
  OptimizerState step_moments_;
  std::vector<float> ones_;  // an upstream gradient as long as the largest quantized tensor
};

}  // namespace quantscope
