// The command `ste train`.
#pragma once

#include "engine/analyses/gradients/ste_options.h"
#include "engine/analyses/gradients/ste_training.h"

namespace quantscope {

struct TrainingOptions : SteOptions {
  static constexpr const char* kCommand = "ste train";
  std::optional<std::string> problem;  // By default it is text if any option of `text` is set.
  TextTrainingOptions text;
  std::string step_policy = kStepPolicyNames.front();
  double step_pace = 1;
  std::optional<std::int64_t> activation_bits;
  std::optional<GridSpec> activation_quantizer;
  std::optional<Count> steps;
  Count seeds = 1;
  Count seed = 0;
  std::optional<double> rate;
  std::optional<Count> record_every;
  bool summary = false;
  std::optional<std::string> by;
  EngineOptions engine;

  OptionFields fields();
  // Returns the estimators that run when there is no name and no formula.
  [[nodiscard]] Estimators usual_estimators() const;
  // Spells out the problem and the estimators.
  void settle();
};

Result run_ste_train(const TrainingOptions& options, Context& context);

// The second half of that, for a run that was stored.
Result training_result(const TrainingResult& training, const Invocation& command);

}  // namespace quantscope
