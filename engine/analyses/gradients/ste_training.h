// Quantization-aware training of the digits network, beside a float32 run and the rounding of that run.
#pragma once

#include "engine/backends/execution.h"
#include "engine/formats/estimators.h"
#include "engine/formats/optimizers.h"
#include "engine/results/table.h"
#include "engine/training/problems/digits_network.h"
#include "engine/training/training_log.h"

namespace quantscope {

struct TrainingPoint {
  Count step = 0;
  std::optional<double> loss;  // over all the training images
  std::optional<double> test_accuracy;
  std::optional<double> dead_share;
  std::optional<double> flip_rate;
};

struct TrainingRun {
  std::string name;
  const Estimator* estimator = nullptr;  // null for the two baselines
  int bits = 32;
  std::uint64_t seed = 0;
  std::vector<TrainingPoint> points;
  std::optional<Count> diverged_at;
  bool step_collapsed = false;  // whether a learned step is now at its floor
};

struct TrainingResult {
  int bits = 0;
  Count steps = 0;
  Count steps_done = 0;
  std::vector<TrainingRun> runs;
  std::string backend;

  // The baselines first.
  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] std::vector<const TrainingRun*> runs_of(const std::string& name) const;
};

struct TrainingRequest {
  Estimators estimators;
  SteSettings settings;  // its step, if given, is where both matrices start
  Count steps = digits_network::kDefaultSteps;
  Count seeds = 1;
  std::uint64_t first_seed = 0;
  double rate = AdamSettings().rate;
  // Called at each recorded step, which all runs reach together.
  std::function<void(const TrainingResult&)> on_progress;
};

inline constexpr const char* kFloatBaseline = "float32";
inline constexpr const char* kRoundedBaseline = "round-after";

TrainingResult train_digits(const TrainingRequest& options, Execution& execution);
Table training_table(const TrainingResult& result);
// A row for each run: where it ended.
Table training_summary_table(const TrainingResult& result);
std::string training_finding(const TrainingResult& result);

}  // namespace quantscope
