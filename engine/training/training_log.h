// The steps at which training runs are recorded, and summaries of those records over seeds.
#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/results/table.h"

namespace quantscope {

constexpr std::int64_t kMostSeeds = 100;
constexpr std::int64_t kMostTrainingSteps = 10'000'000;

// Returns the least round interval that divides the steps into at most `most_parts` parts.
Count round_interval(Count steps, Count most_parts);
// Returns the steps at which a run is recorded: the multiples of an interval, from 0, and the last step. By
// default the interval gives up to 70.
std::vector<Count> recorded_steps(Count steps, std::optional<Count> every = {});

// Throws if that would give too many records.
void check_records(Count steps, std::optional<Count> every);

inline Cell step_cell(std::optional<Count> step) {
  return step ? count_cell(*step) : Cell();
}

// Returns "ok", or a text such as "diverged at step 12".
std::string run_status(std::optional<Count> diverged_at);

// Returns the earliest step at which any of the runs diverged.
template <class Run>
std::optional<Count> first_divergence(const std::vector<const Run*>& runs) {
  std::optional<Count> first;
  for (const Run* run : runs) {
    if (run->diverged_at && (!first || run->diverged_at < first)) first = run->diverged_at;
  }
  return first;
}

// Returns a text such as "diverged at step 12 in 1 of 3 seeds", which is empty if no run diverged.
template <class Run>
std::string divergence_statement(const std::vector<const Run*>& runs) {
  const auto count = static_cast<std::size_t>(
      std::ranges::count_if(runs, [](const Run* run) { return run->diverged_at.has_value(); }));
  if (count == 0) return {};
  return run_status(first_divergence(runs)) +
         (count == runs.size()
              ? ""
              : " in " + std::to_string(count) + " of " + std::to_string(runs.size()) + " seeds");
}

// Ends the curve of a stopped run with a point that has only its step, unless that step was recorded already.
template <class Point>
void end_curve(std::vector<Point>& points, Count stopped_at) {
  if (points.back().step != stopped_at) points.push_back({stopped_at});
}

// The mean and the range of a metric, over the seeds that have a value at this step.
struct Spread {
  Count step = 0;
  double mean = 0;
  double low = 0;
  double high = 0;
  Count seeds = 0;
};

// Returns the spread at each step, in order. A run must have `points`, each with a `step`, and `value_of`
// returns the metric of a point as an optional.
template <class Run, class ValueOf>
std::vector<Spread> spread_over_seeds(const std::vector<const Run*>& runs, const ValueOf& value_of) {
  std::vector<Spread> spreads;
  for (const Run* run : runs) {
    for (const auto& point : run->points) {
      const std::optional<double> value = std::invoke(value_of, point);
      if (!value) continue;
      auto at = std::ranges::lower_bound(spreads, point.step, {}, &Spread::step);
      if (at == spreads.end() || at->step != point.step)
        at = spreads.insert(at, {point.step, 0, *value, *value});
      *at = {point.step, at->mean + *value, std::min(at->low, *value), std::max(at->high, *value),
             at->seeds + 1};
    }
  }
  for (Spread& spread : spreads) spread.mean /= static_cast<double>(spread.seeds);
  return spreads;
}

}  // namespace quantscope
