// Measures a tensor's squared rounding error at trial steps, with an estimator's gradient of it.
#pragma once

#include "engine/training/rounding/strips.h"

namespace quantscope {

struct StepTrial {
  const Estimator* estimator;
  Steps steps;
};

struct TrialError {
  double mse = 0;
  // For each step, the gradient of the mean over the values that share it, without Estimator::step_factor().
  std::vector<double> gradients;
};

// `groups` has the magnitudes of the values under each step. Values that are not finite are left out.
std::vector<TrialError> measure_steps(const TensorView& view, const std::vector<Magnitudes>& groups,
                                      const std::vector<StepTrial>& trials, const SteSettings& settings,
                                      const Grid& grid, Execution& execution);

}  // namespace quantscope
