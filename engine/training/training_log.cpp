#include "engine/training/training_log.h"

#include "engine/core/error.h"

namespace quantscope {

Count round_interval(Count steps, Count most_parts) {
  Count gap = 1;
  for (Count power = 1; gap * most_parts < steps; power *= 10) {
    for (const Count halves : {4, 5, 10, 20}) {
      if (gap * most_parts < steps) gap = power * halves / 2;
    }
  }
  return gap;
}

std::vector<Count> recorded_steps(Count steps, std::optional<Count> every) {
  constexpr Count kMostStops = 70;
  const Count gap = every.value_or(round_interval(steps, kMostStops));
  std::vector<Count> stops;
  for (Count step = 0; step < steps; step += gap) stops.push_back(step);
  stops.push_back(steps);
  return stops;
}

void check_records(Count steps, std::optional<Count> every) {
  constexpr Count kMostRecords = 10'000;
  if (every && steps / *every > kMostRecords)
    throw Error("a run has at most 10,000 records; record it less often");
}

std::string run_status(std::optional<Count> diverged_at) {
  return diverged_at ? "diverged at step " + std::to_string(*diverged_at) : "ok";
}

}  // namespace quantscope
