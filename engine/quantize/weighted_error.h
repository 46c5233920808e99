#pragma once

#include "engine/quantize/round_trip.h"
#include "engine/quantize/value_weights.h"

namespace quantscope {

// Sums over the finite values, under a view's weights.
struct WeightedError {
  double signal = 0;
  double noise = 0;
  double cost = 0;

  void operator+=(const WeightedError& other) {
    *this = {signal + other.signal, noise + other.noise, cost + other.cost};
  }
  [[nodiscard]] double sqnr_db() const;
};

// A total over tensors of which only some have weights.
inline void add_if_any(std::optional<WeightedError>& total, const std::optional<WeightedError>& part) {
  if (part) (total ? *total : total.emplace()) += *part;
}

struct PlainAndWeighted {
  double signal = 0;
  double noise = 0;
  WeightedError weighted;
  Count nonfinite = 0;
};

// The view is not empty.
std::vector<PlainAndWeighted> measure_weighted(const TensorView& view, const std::vector<Trial>& trials,
                                               const ViewWeights& weights, Execution& execution);
PlainAndWeighted measure_weighted_difference(const TensorView& view, const TensorView& other,
                                             const ViewWeights& weights, Execution& execution);

}  // namespace quantscope
