// Optimizers side by side, from one start and on the same batches.
#pragma once

#include "engine/analyses/adam/moment_picture.h"
#include "engine/results/table.h"
#include "engine/training/problems/problems.h"
#include "engine/training/training_log.h"

namespace quantscope {

// Where parameters are no longer finite there is only the step.
struct AdamPoint {
  Count step = 0;
  std::optional<double> loss;
  std::optional<double> test_accuracy;
  std::optional<double> drift;
  std::optional<double> max_abs_weight;
  std::optional<double> v_zero_share;
};

struct OptimizerRun {
  std::size_t optimizer = 0;  // in the result
  std::uint64_t seed = 0;
  std::vector<AdamPoint> points;
  std::optional<Count> diverged_at;
  std::optional<Count> first_nonfinite_step;  // where it stopped
};

struct SizeComparison {
  Count parameters = 0;
  std::vector<OptimizerRun> runs;
  // For each optimizer.
  std::vector<StateSize> states;
  std::vector<double> step_seconds;      // once they have been timed
  std::optional<MomentPicture> picture;  // of the first seed's 32-bit run at its end, in its largest tensor

  [[nodiscard]] std::vector<const OptimizerRun*> runs_of(std::size_t optimizer) const;
};

struct AdamResult {
  const ProblemEntry* problem = nullptr;
  // Those asked for, and after them the 32-bit one if it was not.
  std::vector<Optimizer> optimizers;
  std::size_t shown_optimizers = 0;
  std::size_t baseline = 0;
  Count steps = 0;
  std::vector<SizeComparison> sizes;
  bool is_complete = false;
  std::shared_ptr<const std::vector<float>> last_parameters;  // of the first run, if they were asked for
  std::string backend;
};

struct AdamRequest {
  static constexpr double kDefaultNoise = 0.01;

  const ProblemEntry* problem = nullptr;
  std::vector<Optimizer> optimizers;
  AdamSettings settings;
  std::vector<Count> sizes;  // the problem's own by default, as are the steps
  std::optional<Count> steps;
  Count seeds = 1;
  std::uint64_t first_seed = 0;
  std::optional<double> noise;
  std::optional<LoadedTensor> start;
  std::optional<LoadedTensor> gradients;
  bool wants_times = false;
  bool wants_picture = false;
  bool wants_last_parameters = false;
  // Called at each recorded step, which all runs of a size reach together.
  std::function<void(const AdamResult&)> on_progress;
};

// Those that no output may replace.
std::vector<std::filesystem::path> input_files(const AdamRequest& options);

// Throws before any work when an option is wrong or the runs would not fit in memory.
AdamResult compare_optimizers(const AdamRequest& options, Execution& execution);

constexpr double kStateSavingTarget = 70;  // per cent
// A run that has not diverged tracks 32-bit if it ends within both.
constexpr double kMostTrackingDrift = 0.5;
constexpr double kMostTrackingWeightRatio = 3;

Table adam_table(const AdamResult& result);
Table adam_summary_table(const AdamResult& result);
// One for each optimizer that was asked for.
std::vector<std::string> adam_verdicts(const AdamResult& result, const SizeComparison& size);

}  // namespace quantscope
