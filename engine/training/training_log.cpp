#include "engine/training/training_log.h"

namespace quantscope {

std::vector<Count> recorded_steps(Count steps) {
  constexpr Count kMostStops = 70;
  Count gap = 1;
  for (Count power = 1; gap * kMostStops < steps; power *= 10) {
    for (const Count halves : {4, 5, 10, 20}) {
      if (gap * kMostStops < steps) gap = power * halves / 2;
    }
  }
  std::vector<Count> stops;
  for (Count step = 0; step < steps; step += gap) stops.push_back(step);
  stops.push_back(steps);
  return stops;
}

std::string run_status(std::optional<Count> diverged_at) {
  return diverged_at ? "diverged at step " + std::to_string(*diverged_at) : "ok";
}

}  // namespace quantscope
