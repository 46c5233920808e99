// Compares optimizers by training with each of them from the same start and on the same batches.
#pragma once

#include "engine/analyses/adam/moment_picture.h"
#include "engine/analyses/training/text_training.h"
#include "engine/results/table.h"
#include "engine/training/problems/problems.h"
#include "engine/training/training_log.h"

namespace quantscope {

// The metrics of a run at a recorded step. The point at which a run stopped has only its step.
struct AdamPoint {
  Count step = 0;
  std::optional<double> loss;
  std::optional<double> test_accuracy;
  std::optional<double> drift;  // distance from the 32-bit run, over the distance that run has travelled
  std::optional<double> max_abs_weight;
  std::optional<double> v_zero_share;  // the share of v that the last update rounded from positive to zero
  std::optional<double> eval_loss;
};

// What a run's latest record says of one tensor, or of several.
struct TensorPoint {
  Count elements = 0;
  DriftSums drift;
  Count lost_v = 0;
  double max_abs_weight = 0;

  void operator+=(const TensorPoint& other);
  [[nodiscard]] double v_zero_share() const {
    return static_cast<double>(lost_v) / static_cast<double>(elements);
  }
};

// The curve of one optimizer on one seed.
struct OptimizerRun {
  std::size_t optimizer = 0;  // an index into AdamResult::optimizers
  std::uint64_t seed = 0;
  std::vector<AdamPoint> points;
  std::optional<Count> diverged_at;
  std::optional<Count> first_nonfinite_step;  // the run stops here, but goes on after diverged_at
  std::vector<TensorPoint> tensors;           // from the last record that has a drift
  Count tensors_step = 0;
};

// All the runs at one number of parameters.
struct SizeComparison {
  Count parameters = 0;
  std::vector<OptimizerRun> runs;
  std::vector<StateSize> states;     // one for each optimizer
  std::vector<double> step_seconds;  // one for each optimizer, or empty until they are timed
  Words tensor_names;                // A workspace of version 1 stores none.
  // The final moments of each tensor in the first seed's 32-bit run, if they were asked for.
  std::vector<MomentPicture> pictures;
  std::size_t pictured = 0;  // the one that the result's own figures show

  [[nodiscard]] std::vector<const OptimizerRun*> runs_of(std::size_t optimizer) const;
};

// The outcome of a comparison. It is partial until `is_complete` is set.
struct AdamResult {
  const ProblemEntry* problem = nullptr;
  // The optimizers that were asked for, followed by the 32-bit baseline if it was not among them.
  std::vector<Optimizer> optimizers;
  std::size_t shown_optimizers = 0;  // the number that were asked for
  std::size_t baseline = 0;          // an index into `optimizers`
  Count steps = 0;
  std::vector<SizeComparison> sizes;
  bool is_complete = false;
  std::shared_ptr<const std::vector<float>> last_parameters;  // of the first run, if they were asked for
  std::string backend;
  std::shared_ptr<const TextTraining> text;  // null for the other problems

  [[nodiscard]] bool is_from_version_1() const { return sizes.front().tensor_names.empty(); }
};

// Says which optimizers to compare, and on what problem. `problem` must not be null.
struct AdamRequest {
  static constexpr double kDefaultNoise = 0.01;

  const ProblemEntry* problem = nullptr;
  std::vector<Optimizer> optimizers;
  AdamSettings settings;
  std::vector<Count> sizes;    // numbers of parameters; empty selects the problem's defaults
  std::optional<Count> steps;  // by default the problem's own, or all the recorded ones
  Count seeds = 1;
  std::uint64_t first_seed = 0;
  std::optional<double> noise;
  std::optional<LoadedTensor> start;
  std::optional<LoadedTensor> gradients;
  bool wants_times = false;
  bool wants_picture = false;
  bool wants_last_parameters = false;
  // Receives the partial result whenever all runs of a size have reached a recorded step, except the last.
  std::function<void(const AdamResult&)> on_progress;
  std::shared_ptr<const TextTraining> text;
  std::optional<Count> record_every;
  std::optional<std::string> pictured;  // a tensor's name; the largest by default
};

// Returns the files that the request reads, which no output may overwrite.
std::vector<std::filesystem::path> input_files(const AdamRequest& options);

// Throws before any work when an option is wrong or the runs would not fit in memory.
AdamResult compare_optimizers(const AdamRequest& options, Execution& execution);

constexpr double kStateSavingTarget = 70;  // per cent
// A run that has not diverged is said to track the 32-bit run if its final drift, and the ratio of its
// largest weight to that run's, are within these limits.
constexpr double kMostTrackingDrift = 0.5;
constexpr double kMostTrackingWeightRatio = 3;
// Two runs of a transformer part ways after any small change, though by no more than both have travelled. So
// on a text the drift may be larger, and the held-out loss must be within this many nats of the 32-bit run's.
constexpr double kMostTextDrift = 2;
constexpr double kMostTrackingLossGap = 0.02;

// The first table has a row for each recorded step of each run, and the summary has a row for each run.
Table adam_table(const AdamResult& result);
Table adam_summary_table(const AdamResult& result);
// Returns a sentence for each optimizer that was asked for.
std::vector<std::string> adam_verdicts(const AdamResult& result, const SizeComparison& size);

}  // namespace quantscope
