// Measures quantization errors with each value weighted by its importance.
#pragma once

#include "engine/quantize/round_trip.h"
#include "engine/quantize/value_weights.h"

namespace quantscope {

// Weighted sums of squares over the finite values. `signal` and `noise` use ViewWeights::error, and `cost` is
// the squared error under ViewWeights::cost.
struct WeightedError {
  double signal = 0;
  double noise = 0;
  double cost = 0;

  void operator+=(const WeightedError& other) {
    *this = {signal + other.signal, noise + other.noise, cost + other.cost};
  }
  [[nodiscard]] double sqnr_db() const;
};

// Adds to a total over tensors of which only some have weights. The total stays empty until one of them does.
inline void add_if_any(std::optional<WeightedError>& total, const std::optional<WeightedError>& part) {
  if (part) (total ? *total : total.emplace()) += *part;
}

// The unweighted sums of squared values and errors, beside the weighted ones.
struct PlainAndWeighted {
  double signal = 0;
  double noise = 0;
  WeightedError weighted;
  Count nonfinite = 0;
  bool has_dead_rows = false;  // whether a row that is not all zeros is restored as zeros
};

// Returns the sums of each trial. The view must not be empty.
std::vector<PlainAndWeighted> measure_weighted(const TensorView& view, const std::vector<Trial>& trials,
                                               const ViewWeights& weights, Execution& execution);
// Takes `other` as the restored values of `view`, as measure_difference() does.
PlainAndWeighted measure_weighted_difference(const TensorView& view, const TensorView& other,
                                             const ViewWeights& weights, Execution& execution);

}  // namespace quantscope
