// Quantization-aware training on digits or on text. Each estimator is compared with two baselines: a float32
// run, and the same run with its weights rounded afterwards.
#pragma once

#include "engine/analyses/training/text_training.h"
#include "engine/training/problems/digits_network.h"
#include "engine/training/training_log.h"

namespace quantscope {

// The metrics of a run at a recorded step. A metric is absent where it does not apply or has overflowed.
struct TrainingPoint {
  Count step = 0;
  std::optional<double> loss;  // over all the training images, or over a text's next batch
  std::optional<double> test_accuracy;
  std::optional<double> dead_share;  // the share of the quantized weights that receive no gradient
  std::optional<double> flip_rate;   // the share whose code changed in the last update
  std::optional<double> eval_loss;
  std::optional<double> oscillating_share;
};

// The matrices of one layer, at a run's latest record.
struct LayerPoint {
  WeightCensus census;  // It counts no weights in a baseline.
  std::optional<double> gradient_norm;
};

// The curve of one estimator or baseline on one seed. It ends where the run diverges.
struct TrainingRun {
  std::string name;
  std::size_t colour = kBaselineColour;
  int bits = 32;
  std::uint64_t seed = 0;
  std::vector<TrainingPoint> points;
  std::optional<Count> diverged_at;
  bool step_collapsed = false;     // whether a learned step is now at its floor
  std::vector<LayerPoint> layers;  // empty once the run has diverged
  WeightCensus census;             // of all those layers

  [[nodiscard]] bool is_baseline() const { return name == kFloatBaseline || name == kRoundedBaseline; }
};

// The runs of all estimators and baselines. It is partial while `steps_done` is less than `steps`.
struct TrainingResult {
  int bits = 0;
  Count steps = 0;
  Count steps_done = 0;
  std::vector<TrainingRun> runs;
  std::string backend;
  std::vector<TrainingVariant> variants;     // those of the estimators
  std::shared_ptr<const TextTraining> text;  // null for the digits

  // A workspace of version 1 stores no variants, and no counts by layer.
  [[nodiscard]] bool is_from_version_1() const { return variants.empty(); }
  // Returns the names of the baselines and then of the estimators.
  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] std::vector<const TrainingRun*> runs_of(const std::string& name) const;
  // Returns words such as "2-bit weights and 8-bit activations".
  [[nodiscard]] std::string quantization() const;
};

// Says which estimators to train with. The seeds count up from `first_seed`.
struct TrainingRequest {
  Estimators estimators;
  SteSettings settings;  // if it gives a step, all matrices start with that step
  Count steps = digits_network::kDefaultSteps;
  Count seeds = 1;
  std::uint64_t first_seed = 0;
  double rate = AdamSettings().rate;
  // Receives the partial result whenever all runs have reached a recorded step.
  std::function<void(const TrainingResult&)> on_progress;
  StepPolicy policy = StepPolicy::own;
  std::optional<SteSettings> activations;
  std::shared_ptr<const TextTraining> text;  // null for the digits
  std::optional<Count> record_every;
  double step_pace = 1;  // as in FakeQuantizer
};

// Throws before any work if a setting is out of range, or the runs would not fit in memory.
TrainingResult train_estimators(const TrainingRequest& options, Execution& execution);

}  // namespace quantscope
