// The training loop. It runs several variants from the same start and on the same batches, for several seeds.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <span>

#include "engine/training/rounding/input_quantizer.h"
#include "engine/training/rounding/weight_quantizer.h"

namespace quantscope {

// One way to train a problem.
struct TrainingVariant {
  Optimizer optimizer;
  std::optional<FakeQuantizer> weights;  // applies to the problem's quantized_tensors()
  std::optional<FakeQuantizer> inputs;   // applies to what those tensors multiply
};

// How long to train, and what counts as divergence.
//
// A run has diverged when its loss exceeds 100 times the usual loss, or when its loss or a parameter is not
// finite. A value that is not finite always stops the run.
struct Schedule {
  Count steps = 1;
  Count seeds = 1;
  AdamSettings adam;
  // The index of the variant with which the others are compared. The usual loss is then the larger of that
  // variant's first and current losses, because noise alone can raise the loss of a start near the optimum.
  // Without a baseline, the usual loss is the run's own first loss.
  std::optional<std::size_t> baseline;
  // If true, a run also stops at a loss that is too large, and before an update whose gradients are not
  // finite.
  bool stops_at_divergence = false;
  std::uint64_t first_seed = 0;       // for stochastic rounding
  std::optional<Count> record_every;  // By default there are up to 70 records.
  // If true, the variants of a seed take turns and share the problem's memory, as they do with a baseline.
  bool shares_problem = false;
};

// The state of one variant on one seed. The trainer changes it, and observers read it.
struct RunState {
  Tensors parameters;                  // never rounded
  std::deque<OptimizerState> moments;  // one for each tensor
  std::optional<WeightQuantizer> quantizer;
  std::optional<InputQuantizer> input_quantizer;
  // These two count the updates that had been made when the run diverged and when it stopped.
  std::optional<Count> diverged_at;
  std::optional<Count> stopped_at;
  // These two describe the update that led to the latest recorded step.
  std::vector<Count> lost_v;             // for each tensor, the number of positive v that were stored as zero
  std::vector<double> gradient_squares;  // the sum for each quantized tensor, as Adam received it
};

// The squared distances of some parameters from the baseline's, and of the baseline's from the start.
struct DriftSums {
  double apart = 0;
  double travelled = 0;

  void operator+=(const DriftSums& other) { *this = {apart + other.apart, travelled + other.travelled}; }
  [[nodiscard]] double ratio() const { return apart == 0 ? 0 : std::sqrt(apart) / std::sqrt(travelled); }
};

// One run at a recorded step. Its references are valid only during the call that receives it.
struct RunSnapshot {
  Count seed;  // an index from 0
  std::size_t variant;
  Count step;
  Problem& problem;
  const RunState& run;
  // The score with quantized weights. It is absent if the run stopped before it could be scored at this step.
  std::optional<Problem::Score> score;
  // One for each tensor. There are none if there is no baseline, or if either run has stopped.
  std::span<const DriftSums> drifts;
  Execution& execution;
};

// The calls that the trainer makes at each of the recorded_steps().
struct TrainingObserver {
  // Receives every run, including those that have stopped. Calls for different runs may be concurrent.
  std::function<void(const RunSnapshot&)> record;
  // If set, it is called on the caller's thread after all runs have been recorded.
  std::function<void(Count step)> step_reached;
};

// Makes the problem for a seed's index. It may be called several times for the same seed. The execution is
// one that reports no progress.
using ProblemFactory = std::function<std::unique_ptr<Problem>(Count seed, Execution&)>;

// Trains every variant on every seed, with results that do not depend on the thread count. Seeds run in
// parallel, and so do variants unless they share a problem. The progress made is parameters × variants ×
// seeds × steps, which the caller announces with Execution::expect(). Throws Cancelled if the execution is
// stopped.
void train(const ProblemFactory& make_problem, std::span<const TrainingVariant> variants,
           const Schedule& schedule, const TrainingObserver& observer, Execution& execution);

}  // namespace quantscope
