// What repeated timings of one piece of work say, and whether two sets of them differ.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/core/interval.h"

namespace quantscope {

// In seconds for one call.
struct Timing {
  double median = 0;
  double least = 0;
  double most = 0;
  // The distance between the quartiles, as a share of the median. It needs three samples.
  std::optional<double> spread;
  // Two of the samples, between which the true median lies with at least 95 % confidence, whatever their
  // distribution. It needs six samples.
  std::optional<Interval> median_interval;

  [[nodiscard]] bool is_noisy() const { return spread > 0.1; }
};

// There must be a sample.
Timing timing_of(std::vector<double> samples);

struct Speedup {
  double ratio;
  std::optional<Interval> interval;  // empty if either side has too few samples to tell

  // Returns "faster", "slower", "no change" or "unknown".
  [[nodiscard]] std::string change() const;
};

Speedup speedup_over(const Timing& earlier, const Timing& now);

}  // namespace quantscope
