// What the training runs of the estimators and of the optimizers share.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/results/table.h"

namespace quantscope {

constexpr std::int64_t kMostSeeds = 100;
constexpr std::int64_t kMostTrainingSteps = 10'000'000;

// A run has diverged when a parameter is not finite, or by this rule. It is applied at steps that do not
// depend on the run's length.
inline bool has_diverged(double loss, double usual_loss) {
  constexpr double kMostRatio = 100;
  return !std::isfinite(loss) || (usual_loss > 0 && loss > kMostRatio * usual_loss);
}

// Where a run is recorded: the start, up to seventy round stops, and the end.
std::vector<Count> recorded_steps(Count steps);

inline Cell step_cell(std::optional<Count> step) {
  return step ? count_cell(*step) : Cell();
}

// "ok", or "diverged at step 12"
std::string run_status(std::optional<Count> diverged_at);

template <class Run>
std::optional<Count> first_divergence(const std::vector<const Run*>& runs) {
  std::optional<Count> first;
  for (const Run* run : runs) {
    if (run->diverged_at && (!first || run->diverged_at < first)) first = run->diverged_at;
  }
  return first;
}

// "diverged at step 12", "diverged at step 12 in 1 of 3 seeds", or nothing.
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

// Over the seeds that have a value at this step.
struct Spread {
  Count step = 0;
  double mean = 0;
  double low = 0;
  double high = 0;
  Count seeds = 0;
};

// Each run has `points`, which have a `step`; `value_of` gives an optional for a point.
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
