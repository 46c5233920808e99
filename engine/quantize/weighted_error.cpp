#include "engine/quantize/weighted_error.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/quantize/difference.h"
#include "engine/quantize/error_metrics.h"

namespace quantscope {
namespace {

void add_sums(PlainAndWeighted& total, const PlainAndWeighted& part) {
  total.signal += part.signal;
  total.noise += part.noise;
  total.weighted += part.weighted;
  total.nonfinite += part.nonfinite;
}

// Sums a part of one row, weighted by column only.
PlainAndWeighted weigh_stretch(const float* original, const float* restored, const float* error_weights,
                               const float* cost_weights, Count count) {
  PlainAndWeighted sums;
  for (Count i = 0; i < count; ++i) {
    const double value = original[i];
    const double error = static_cast<double>(restored[i]) - value;
    if (!std::isfinite(error)) {
      ++sums.nonfinite;
      continue;
    }
    const double weight = error_weights[i];
    add_sums(sums, {value * value,
                    error * error,
                    {value * value * weight, error * error * weight,
                     error * error * static_cast<double>(cost_weights[i])}});
  }
  return sums;
}

class WeightedTotal {
 public:
  explicit WeightedTotal(const ViewWeights& weights)
      : weights_(&weights), column_errors_(weights.rows_feed_softmax ? weights.cost.columns.size() : 0) {}

  Execution::Merge add(const RoundTrip& trip) {
    const auto& [error, cost, rows_feed_softmax] = *weights_;
    const Count columns = error.columns.size();
    PlainAndWeighted sums;
    std::vector<double> column_errors(column_errors_.size());
    for (Count done = 0, count = 0; done < trip.original.size(); done += count) {
      const Count row = (trip.first + done) / columns;
      const Count column = (trip.first + done) % columns;
      count = std::min(columns - column, trip.original.size() - done);
      PlainAndWeighted part = weigh_stretch(&trip.original[done], &trip.restored[done],
                                            &error.columns[column], &cost.columns[column], count);
      part.weighted.signal *= static_cast<double>(error.rows[row]);
      part.weighted.noise *= static_cast<double>(error.rows[row]);
      part.weighted.cost *= static_cast<double>(cost.rows[row]);
      add_sums(sums, part);
      if (count == columns && part.signal > 0 && part.noise == part.signal) sums.has_dead_rows = true;
      for (Count i = 0; rows_feed_softmax && i < count; ++i) {
        const double difference =
            static_cast<double>(trip.restored[done + i]) - static_cast<double>(trip.original[done + i]);
        column_errors[column + i] +=
            std::isfinite(difference) ? static_cast<double>(cost.rows[row]) * difference : 0;
      }
    }
    return [this, sums, column_errors = std::move(column_errors)] {
      add_sums(sums_, sums);
      sums_.has_dead_rows = sums_.has_dead_rows || sums.has_dead_rows;
      std::ranges::transform(column_errors_, column_errors, column_errors_.begin(), std::plus());
    };
  }

  // A softmax cancels the mean error of each column. A twentieth of its cost stays: rounding that moves a
  // whole column alike has also erased the differences within it, and those losses add up across columns.
  [[nodiscard]] PlainAndWeighted finish() const {
    constexpr double kCancelledShare = 0.95;
    const auto& [rows, columns] = weights_->cost;
    const double all_rows = std::accumulate(rows.begin(), rows.end(), 0.0);
    PlainAndWeighted sums = sums_;
    for (std::size_t i = 0; all_rows > 0 && i < column_errors_.size(); ++i)
      sums.weighted.cost -= kCancelledShare * static_cast<double>(columns[i]) * column_errors_[i] *
                            column_errors_[i] / all_rows;
    return sums;
  }

 private:
  const ViewWeights* weights_;
  PlainAndWeighted sums_;
  std::vector<double> column_errors_;  // weighted by row
};

}  // namespace

double WeightedError::sqnr_db() const {
  return quantscope::sqnr_db(signal, noise);
}

std::vector<PlainAndWeighted> measure_weighted(const TensorView& view, const std::vector<Trial>& trials,
                                               const ViewWeights& weights, Execution& execution) {
  return split_by_backend(trials, execution, [&](const std::vector<Trial>& own, Execution& suited) {
    std::vector<WeightedTotal> totals(own.size(), WeightedTotal(weights));
    stream_round_trips(view, prepare_quantizers(view, own, suited), suited,
                       [&](std::size_t trial, const RoundTrip& trip) { return totals[trial].add(trip); });
    std::vector<PlainAndWeighted> sums(totals.size());
    std::ranges::transform(totals, sums.begin(), &WeightedTotal::finish);
    return sums;
  });
}

PlainAndWeighted measure_weighted_difference(const TensorView& view, const TensorView& other,
                                             const ViewWeights& weights, Execution& execution) {
  WeightedTotal total(weights);
  stream_difference(view, other, execution, [&](const RoundTrip& trip) { return total.add(trip); });
  return total.finish();
}

}  // namespace quantscope
