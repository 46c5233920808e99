// Fake quantization of a problem's weights during one run.
#pragma once

#include <deque>

#include "engine/training/problem.h"
#include "engine/training/rounding/oscillations.h"
#include "engine/training/rounding/tensor_quantizer.h"

namespace quantscope {

// Counts of the weights in some tensors.
struct WeightCensus {
  static constexpr std::size_t kBins = 20;

  Count weights = 0;
  Count dead = 0;  // to which the estimator passes no gradient
  Count oscillating = 0;
  // Those within the grid, by their place from the level below to the level above.
  std::array<Count, kBins> places{};
  std::array<Count, kBins> oscillating_places{};

  static double middle_of(std::size_t bin) { return (static_cast<double>(bin) + 0.5) / kBins; }
  void operator+=(const WeightCensus& other);
  [[nodiscard]] double share(Count part) const {
    return static_cast<double>(part) / static_cast<double>(weights);
  }
};

// All parameters and gradients that are passed to it must be finite.
class WeightQuantizer {
 public:
  WeightQuantizer(const FakeQuantizer& definition, std::vector<QuantizedTensor> tensors, std::uint64_t seed,
                  Execution& execution, WorkerQueue& worker);

  // Rounds the quantized tensors of `network` into `rounded`, and points it at them. It follows the flips
  // once for each of the network's updates. With `is_scored`, a stochastic grid takes the nearest level.
  void forward(Network& network, Tensors& rounded, bool is_scored = false);
  // Turns the gradients of the rounded parameters into those of the unrounded ones, and updates learned
  // steps.
  void backward(const Tensors& parameters, Tensors& gradients, Count update, const math::AdamStep& adam);

  // Returns one for each quantized tensor. forward() must have seen these parameters.
  [[nodiscard]] std::vector<WeightCensus> census(const Tensors& parameters) const;
  // Returns the share of the levels that the last update changed.
  [[nodiscard]] std::optional<double> flip_rate() const { return flip_rate_; }
  [[nodiscard]] const Steps& steps(std::size_t which) const { return quantizers_[which].steps(); }
  [[nodiscard]] bool has_collapsed_step() const;
  [[nodiscard]] bool has_finite_steps() const;

 private:
  void for_each_tensor(const std::function<Execution::Merge(std::size_t which)>& work) const;

  QuantizerContext context_;
  std::vector<QuantizedTensor> tensors_;
  std::deque<TensorQuantizer> quantizers_;
  std::vector<Oscillations> oscillations_;
  Count weights_ = 0;
  std::optional<Count> followed_;  // the last update whose levels were followed
  std::optional<double> flip_rate_;
};

}  // namespace quantscope
