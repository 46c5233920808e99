// Plain descent on a tensor's step under mean squared error, with each estimator's own gradient.
#pragma once

#include <memory>

#include "engine/backends/execution.h"
#include "engine/checkpoints/selection.h"
#include "engine/core/interval.h"
#include "engine/core/notice.h"
#include "engine/formats/estimators.h"
#include "engine/results/table.h"

namespace quantscope {

struct LearningRequest {
  static constexpr double kDefaultRate = 0.2;

  Estimators estimators;
  SteSettings settings;  // its step is where the descent starts
  Count steps = 100;
  std::optional<double> rate;  // by default kDefaultRate over the estimator's factor
  double floor = kStepFloor;
  Rules rules;
  std::optional<std::size_t> tensor;  // this one alone, whatever the rules
  bool wants_curve = false;
};

// Those that have a gradient for the step.
Estimators learning_estimators();

struct StepError {
  float step = 0;
  double mse = 0;
  double gradient = 0;
};

struct StepPath {
  const Estimator* estimator;
  double rate;
  std::vector<StepError> points;  // the start, and one after each update
};

struct TensorLearning {
  const TensorInfo* info;
  std::vector<StepPath> paths;
  StepError best;
  std::vector<StepError> curve;  // by rising step
  Interval curve_range;          // where it is dense; a path that strays further adds its own points
};

struct LearningResult {
  std::shared_ptr<const TensorSource> source;
  int bits = 0;
  float floor = 0;
  std::vector<TensorLearning> tensors;
  Notices notes;
  std::string backend;
};

LearningResult learn_steps(const std::shared_ptr<const TensorSource>& source, const LearningRequest& options,
                           Execution& execution);
Table learning_table(const LearningResult& result);
std::string learning_finding(const LearningResult& result);

}  // namespace quantscope
