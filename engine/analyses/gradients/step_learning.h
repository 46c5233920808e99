// Learns a tensor's step by gradient descent on the mean squared error, with each estimator's own gradient.
#pragma once

#include <memory>

#include "engine/backends/execution.h"
#include "engine/checkpoints/selection.h"
#include "engine/core/interval.h"
#include "engine/core/notice.h"
#include "engine/formats/estimators.h"
#include "engine/results/table.h"

namespace quantscope {

// Says which tensors and estimators to use. `steps` counts updates, and `floor` is the smallest step allowed.
struct LearningRequest {
  static constexpr double kDefaultRate = 0.2;

  Estimators estimators;
  SteSettings settings;  // if it gives a step, the descent starts there
  Count steps = 100;
  std::optional<double> rate;  // by default, kDefaultRate divided by the estimator's factor
  double floor = kStepFloor;
  Rules rules;
  std::optional<std::size_t> tensor;  // a catalog index; if set, the rules do not select
  bool wants_curve = false;
};

// Returns the two forms of LSQ, which run by default.
Estimators learning_estimators();

// The mean squared error at one step, and an estimator's gradient of it with respect to the step. Where
// each row has a step, `step` and `gradient` are the means over the rows.
struct StepError {
  float step = 0;
  double mse = 0;
  double gradient = 0;
};

// One estimator's descent.
struct StepPath {
  Estimator estimator;
  double rate;
  std::vector<StepError> points;  // the start, and one after each update

  // Such a path ends where its gradient is not finite.
  [[nodiscard]] bool has_diverged() const {
    return !points.empty() && !std::isfinite(points.back().gradient);
  }
};

// The descents on one tensor, and the step with the least error.
struct TensorLearning {
  const TensorInfo* info;
  std::vector<StepPath> paths;
  StepError best;
  std::vector<StepError> curve;  // the error by rising step; empty unless it was asked for
  Interval curve_range;          // where the curve is dense; outside it are only the paths' own points
};

// The descents on every selected tensor that has finite values.
struct LearningResult {
  std::shared_ptr<const TensorSource> source;
  Grid grid;
  bool has_row_steps = false;
  float floor = 0;
  std::vector<TensorLearning> tensors;
  Notices notes;
  std::string backend;
};

// Throws if a setting is out of range, or if the only selected tensor has no finite values.
LearningResult learn_steps(const std::shared_ptr<const TensorSource>& source, const LearningRequest& options,
                           Execution& execution);
Table learning_table(const LearningResult& result);
std::string learning_finding(const LearningResult& result);

}  // namespace quantscope
