// Fake quantization for a framework that keeps the tensors and learns the steps itself.
#pragma once

#include "engine/analyses/gradients/ste_options.h"
#include "engine/training/rounding/tensor_quantizer.h"

namespace quantscope {

// It holds no state between calls, and runs on the processor.
class AutogradQuantizer {
 public:
  // One matrix with its steps. A format needs none. Otherwise there is one step, or one for each row.
  struct Operand {
    FloatSpan values;
    Count columns = 1;
    std::vector<float> steps;
    std::vector<float> offsets;  // empty, or one for each step
    std::uint64_t seed = 0;      // of stochastic rounding
  };
  // Those of the steps, and those of the offsets.
  using StepGradients = std::pair<std::vector<double>, std::vector<double>>;

  // Takes the options that the commands under `ste` share. They must name at most one estimator.
  explicit AutogradQuantizer(const Arguments& arguments);

  [[nodiscard]] bool is_stochastic() const {
    return definition_.settings.quantizer.kind == GridKind::stochastic;
  }
  [[nodiscard]] bool learns_step() const { return definition_.estimator.learns_step(); }
  // Writes the rounded values, and returns the steps. Without any given, they follow from the values.
  std::vector<float> forward(const Operand& operand, float* out) const;
  // Turns the gradient of the rounded values into that of the operand's, in place.
  StepGradients backward(const Operand& operand, float* gradient) const;

 private:
  void with_quantizer(const Operand& operand, const std::function<void(TensorQuantizer&)>& use) const;

  FakeQuantizer definition_;
};

}  // namespace quantscope
