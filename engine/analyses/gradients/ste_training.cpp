#include "engine/analyses/gradients/ste_training.h"

#include "engine/core/checks.h"
#include "engine/quantize/finite_values.h"
#include "engine/training/problems/problems.h"
#include "engine/training/trainer.h"

namespace quantscope {
namespace {

void record_training_point(const RunSnapshot& snapshot, TrainingRun& log) {
  const RunState& run = snapshot.run;
  if (snapshot.score) {
    TrainingPoint& point = log.points.emplace_back(
        TrainingPoint{snapshot.step, snapshot.score->loss, snapshot.score->test_accuracy});
    if (run.quantizer) {
      point.dead_share = run.quantizer->dead_share(run.parameters);
      point.flip_rate = run.flip_rate;
      log.step_collapsed = run.quantizer->has_collapsed_step();
    }
  }
  log.diverged_at = run.diverged_at;
  if (run.stopped_at) end_curve(log.points, *run.stopped_at);
}

// Scores the float32 run as if it ended here and each weight tensor were then rounded with an absmax step.
void record_rounded_point(const RunSnapshot& snapshot, const SteSettings& grid, TrainingRun& log) {
  log.diverged_at = snapshot.run.diverged_at;
  if (snapshot.run.stopped_at) {
    end_curve(log.points, *snapshot.run.stopped_at);
    return;
  }
  Tensors rounded = snapshot.run.parameters;
  for (const std::size_t tensor : snapshot.problem.quantized_tensors()) {
    const float step = std::max(magnitudes_of(rounded[tensor]).largest / grid.codes().positive, kStepFloor);
    const math::Ste ste = grid.ste(estimator_registry().front(), step);
    for (float& value : rounded[tensor]) value = math::round_to_code(ste, value).forward;
  }
  const Problem::Score score = snapshot.problem.score(rounded).if_finite();
  log.points.push_back({snapshot.step, score.loss, score.test_accuracy});
}

}  // namespace

std::vector<std::string> TrainingResult::names() const {
  std::vector<std::string> found;
  for (const TrainingRun& run : runs) {
    if (found.empty() || found.back() != run.name) found.push_back(run.name);
  }
  return found;
}

std::vector<const TrainingRun*> TrainingResult::runs_of(const std::string& name) const {
  std::vector<const TrainingRun*> found;
  for (const TrainingRun& run : runs) {
    if (run.name == name) found.push_back(&run);
  }
  return found;
}

TrainingResult train_digits(const TrainingRequest& options, Execution& execution) {
  options.settings.check();
  AdamSettings{.rate = options.rate}.check();
  require_within("steps", static_cast<std::int64_t>(options.steps), 1, kMostTrainingSteps);
  require_within("seeds", static_cast<std::int64_t>(options.seeds), 1, kMostSeeds);
  const auto bits = static_cast<int>(options.settings.bits);
  TrainingResult result{.bits = bits, .steps = options.steps, .backend = execution.backend().name()};
  const auto add_runs = [&](const std::string& name, const Estimator* estimator, int run_bits) {
    for (Count i = 0; i < options.seeds; ++i)
      result.runs.push_back({name, estimator, run_bits, options.first_seed + i});
  };
  add_runs(kFloatBaseline, nullptr, 32);
  add_runs(kRoundedBaseline, nullptr, bits);
  std::vector<TrainingVariant> variants = {{baseline_optimizer()}};
  for (const Estimator* estimator : options.estimators) {
    add_runs(estimator->name, estimator, bits);
    variants.push_back({baseline_optimizer(), FakeQuantizer{options.settings, estimator}});
  }

  const auto record = [&](const RunSnapshot& snapshot) {
    // The float32 variant fills the runs of both baselines, so each estimator's runs lie one place later.
    const auto log = [&](std::size_t place) -> TrainingRun& {
      return result.runs[place * options.seeds + snapshot.seed];
    };
    record_training_point(snapshot, log(snapshot.variant == 0 ? 0 : snapshot.variant + 1));
    if (snapshot.variant == 0) record_rounded_point(snapshot, options.settings, log(1));
  };
  const auto publish = [&](Count step) {
    result.steps_done = step;
    if (options.on_progress) options.on_progress(result);
  };
  const ProblemEntry& problem = problem_named("digits");
  execution.expect(problem.default_sizes.front() * variants.size() * options.seeds * options.steps);
  train([&](Count seed) { return problem.make({.seed = options.first_seed + seed}, execution); }, variants,
        {.steps = options.steps,
         .seeds = options.seeds,
         .adam = {.rate = options.rate},
         .stops_at_divergence = true},
        {record, publish}, execution);
  return result;
}

}  // namespace quantscope
