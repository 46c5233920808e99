#include "engine/analyses/benchmark/timing.h"

#include <algorithm>
#include <cmath>

namespace quantscope {
namespace {

// Samples that follow each other share the machine's state, so two runs differ by more than their samples do.
constexpr double kLeastTellingRatio = 1.05;

double quantile_of(const std::vector<double>& sorted, double share) {
  const double place = share * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)], place - std::floor(place));
}

// The number of samples below the true median is binomial. This returns the largest k such that fewer than k
// lie below it with a chance of at most 2.5 %.
std::size_t median_rank_for(std::size_t samples) {
  const auto n = static_cast<double>(samples);
  double tail = 0;
  for (std::size_t rank = 0;; ++rank) {
    const auto k = static_cast<double>(rank);
    tail += std::exp(std::lgamma(n + 1) - std::lgamma(k + 1) - std::lgamma(n - k + 1) - n * std::log(2));
    if (tail > 0.025) return rank;
  }
}

}  // namespace

Timing timing_of(std::vector<double> samples) {
  std::ranges::sort(samples);
  Timing timing{quantile_of(samples, 0.5), samples.front(), samples.back()};
  if (samples.size() >= 3 && timing.median > 0)
    timing.spread = (quantile_of(samples, 0.75) - quantile_of(samples, 0.25)) / timing.median;
  if (const std::size_t rank = median_rank_for(samples.size()); rank > 0)
    timing.median_interval = {samples[rank - 1], samples[samples.size() - rank]};
  return timing;
}

std::string Speedup::change() const {
  if (!interval) return "unknown";
  return interval->low > 1 ? "faster" : interval->high < 1 ? "slower" : "no change";
}

Speedup speedup_over(const Timing& earlier, const Timing& now) {
  Speedup speedup{earlier.median / now.median};
  if (earlier.median_interval && now.median_interval) {
    speedup.interval = {std::min(earlier.median_interval->low / now.median_interval->high,
                                 speedup.ratio / kLeastTellingRatio),
                        std::max(earlier.median_interval->high / now.median_interval->low,
                                 speedup.ratio * kLeastTellingRatio)};
  }
  return speedup;
}

}  // namespace quantscope
