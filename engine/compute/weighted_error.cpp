#include "engine/compute/weighted_error.h"

#include <algorithm>
#include <cmath>

#include "engine/compute/difference.h"
#include "engine/compute/error_metrics.h"

namespace quantscope {
namespace {

void add_sums(PlainAndWeighted& total, const PlainAndWeighted& part) {
  total.signal += part.signal;
  total.noise += part.noise;
  total.weighted += part.weighted;
}

// Of a stretch of one row, by the weights of its columns alone.
PlainAndWeighted weigh_stretch(const float* original, const float* restored, const float* error_weights,
                               const float* cost_weights, Count count) {
  PlainAndWeighted sums;
  for (Count i = 0; i < count; ++i) {
    const double value = original[i];
    const double error = static_cast<double>(restored[i]) - value;
    if (!std::isfinite(error)) continue;
    const double weight = error_weights[i];
    add_sums(sums, {value * value,
                    error * error,
                    {value * value * weight, error * error * weight,
                     error * error * static_cast<double>(cost_weights[i])}});
  }
  return sums;
}

Execution::Merge weigh_trip(const RoundTrip& trip, const ViewWeights& weights, PlainAndWeighted& total) {
  const Count columns = weights.error.columns.size();
  PlainAndWeighted sums;
  for (Count done = 0, count = 0; done < trip.original.size(); done += count) {
    const Count row = (trip.first + done) / columns;
    const Count column = (trip.first + done) % columns;
    count = std::min(columns - column, trip.original.size() - done);
    PlainAndWeighted part =
        weigh_stretch(&trip.original[done], &trip.restored[done], &weights.error.columns[column],
                      &weights.cost.columns[column], count);
    part.weighted.signal *= static_cast<double>(weights.error.rows[row]);
    part.weighted.noise *= static_cast<double>(weights.error.rows[row]);
    part.weighted.cost *= static_cast<double>(weights.cost.rows[row]);
    add_sums(sums, part);
  }
  return [&total, sums] { add_sums(total, sums); };
}

}  // namespace

double WeightedError::sqnr_db() const {
  return quantscope::sqnr_db(signal, noise);
}

std::vector<PlainAndWeighted> measure_weighted(const TensorView& view, const std::vector<Trial>& trials,
                                               const ViewWeights& weights, Execution& execution) {
  std::vector<PlainAndWeighted> totals(trials.size());
  stream_round_trips(
      view, prepare_quantizers(view, trials, execution), execution,
      [&](std::size_t trial, const RoundTrip& trip) { return weigh_trip(trip, weights, totals[trial]); });
  return totals;
}

PlainAndWeighted measure_weighted_difference(const TensorView& view, const TensorView& other,
                                             const ViewWeights& weights, Execution& execution) {
  PlainAndWeighted total;
  stream_difference(view, other, execution,
                    [&](const RoundTrip& trip) { return weigh_trip(trip, weights, total); });
  return total;
}

}  // namespace quantscope
