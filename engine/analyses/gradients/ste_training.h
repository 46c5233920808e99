// Quantization-aware training of the digits network. Each estimator is compared with two baselines: a float32
// run, and the same run with its weights rounded afterwards.
#pragma once

#include "engine/backends/execution.h"
#include "engine/formats/estimators.h"
#include "engine/formats/optimizers.h"
#include "engine/results/table.h"
#include "engine/training/problems/digits_network.h"
#include "engine/training/training_log.h"

namespace quantscope {

// The metrics of a run at a recorded step. A metric is absent where it does not apply or has overflowed.
struct TrainingPoint {
  Count step = 0;
  std::optional<double> loss;  // over all the training images
  std::optional<double> test_accuracy;
  std::optional<double> dead_share;  // the share of the quantized weights that receive no gradient
  std::optional<double> flip_rate;   // the share whose code changed in the last update
};

// The curve of one estimator or baseline on one seed. It ends where the run diverges.
struct TrainingRun {
  std::string name;
  const Estimator* estimator = nullptr;  // null for the two baselines
  int bits = 32;
  std::uint64_t seed = 0;
  std::vector<TrainingPoint> points;
  std::optional<Count> diverged_at;
  bool step_collapsed = false;  // whether a learned step is now at its floor
};

// The runs of all estimators and baselines. It is partial while `steps_done` is less than `steps`.
struct TrainingResult {
  int bits = 0;
  Count steps = 0;
  Count steps_done = 0;
  std::vector<TrainingRun> runs;
  std::string backend;

  // Returns the names of the baselines and then of the estimators.
  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] std::vector<const TrainingRun*> runs_of(const std::string& name) const;
};

// Says which estimators to train with. The seeds count up from `first_seed`.
struct TrainingRequest {
  Estimators estimators;
  SteSettings settings;  // if it gives a step, both matrices start with that step
  Count steps = digits_network::kDefaultSteps;
  Count seeds = 1;
  std::uint64_t first_seed = 0;
  double rate = AdamSettings().rate;
  // Receives the partial result whenever all runs have reached a recorded step.
  std::function<void(const TrainingResult&)> on_progress;
};

inline constexpr const char* kFloatBaseline = "float32";
inline constexpr const char* kRoundedBaseline = "round-after";

// Throws before any work if a setting is out of range.
TrainingResult train_digits(const TrainingRequest& options, Execution& execution);
Table training_table(const TrainingResult& result);
// Returns a row for each run, with its final metrics.
Table training_summary_table(const TrainingResult& result);
std::string training_finding(const TrainingResult& result);

}  // namespace quantscope
