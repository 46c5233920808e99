// Fake quantization of the inputs of a problem's matrices during one run.
#pragma once

#include <map>

#include "engine/training/rounding/tensor_quantizer.h"

namespace quantscope {

// A site is an input, and is known by the index of the first tensor that multiplies it. Its step starts from
// the first values that it sees.
class InputQuantizer {
 public:
  InputQuantizer(const FakeQuantizer& definition, std::uint64_t seed, Execution& execution,
                 WorkerQueue& worker)
      : context_(definition, seed, execution, worker) {}

  // Rounds the values in place. `update` is as for TensorQuantizer, and backward() may follow only if it is
  // set.
  void forward(std::size_t site, std::span<float> values, Count columns, std::optional<Count> update);
  // Puts the unrounded values back, and turns the gradient of the rounded ones into theirs.
  void backward(std::size_t site, std::span<float> values, float* gradient);
  // Updates learned steps, and returns whether they are still finite.
  bool learn(const math::AdamStep& adam);
  [[nodiscard]] bool has_collapsed_step() const;

 private:
  struct Site {
    TensorQuantizer quantizer;
    std::vector<float> unrounded;
    Count update = 0;
  };

  QuantizerContext context_;
  std::map<std::size_t, Site> sites_;
};

}  // namespace quantscope
