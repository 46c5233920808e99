#include "engine/analyses/gradients/ste_training.h"

#include <algorithm>

#include "engine/core/checks.h"
#include "engine/core/error.h"
#include "engine/training/problems/problems.h"

namespace quantscope {
namespace {

TrainingPoint point_of(Count step, const Problem::Score& score) {
  return {
      .step = step, .loss = score.loss, .test_accuracy = score.test_accuracy, .eval_loss = score.eval_loss};
}

void record_layers(const RunSnapshot& snapshot, TrainingRun& log) {
  const RunState& run = snapshot.run;
  const std::vector<QuantizedTensor> tensors = snapshot.problem.quantized_tensors();
  const std::vector<WeightCensus> counts =
      run.quantizer ? run.quantizer->census(run.parameters) : std::vector<WeightCensus>(tensors.size());
  log.layers.resize(tensors.back().layer + 1);
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    LayerPoint& layer = log.layers[tensors[i].layer];
    layer.census += counts[i];
    log.census += counts[i];
    if (snapshot.step > 0)
      layer.gradient_norm = std::hypot(layer.gradient_norm.value_or(0), std::sqrt(run.gradient_squares[i]));
  }
}

void record_training_point(const RunSnapshot& snapshot, TrainingRun& log) {
  const RunState& run = snapshot.run;
  log.layers.clear();
  log.census = {};
  if (snapshot.score) {
    TrainingPoint& point = log.points.emplace_back(point_of(snapshot.step, *snapshot.score));
    record_layers(snapshot, log);
    if (run.quantizer) {
      point.dead_share = log.census.share(log.census.dead);
      point.flip_rate = run.quantizer->flip_rate();
      point.oscillating_share = log.census.share(log.census.oscillating);
      log.step_collapsed = run.quantizer->has_collapsed_step() ||
                           (run.input_quantizer && run.input_quantizer->has_collapsed_step());
    }
  }
  log.diverged_at = run.diverged_at;
  if (run.stopped_at) end_curve(log.points, *run.stopped_at);
}

// Scores the float32 run as if it ended here and its weights were then rounded, with no clipping.
void record_rounded_point(const RunSnapshot& snapshot, SteSettings settings, TrainingRun& log) {
  log.diverged_at = snapshot.run.diverged_at;
  if (snapshot.run.stopped_at) {
    end_curve(log.points, *snapshot.run.stopped_at);
    return;
  }
  settings.step.reset();
  settings.covers_values = true;
  WorkerQueue worker(snapshot.execution.backend());
  const QuantizerContext context({settings, estimator_registry().front()}, 0, snapshot.execution, worker);
  Network network(snapshot.run.parameters, snapshot.step);
  Tensors rounded;
  for (const QuantizedTensor& tensor : snapshot.problem.quantized_tensors()) {
    std::vector<float>& values = rounded.emplace_back(tensor.size());
    TensorQuantizer(context, tensor.name, tensor.columns, 0)
        .forward(network[tensor.index], values.data(), std::nullopt);
    network.tensors[tensor.index] = values;
  }
  log.points.push_back(point_of(snapshot.step, snapshot.problem.score(network).if_finite()));
}

void check_request(const TrainingRequest& options) {
  options.settings.check();
  AdamSettings{.rate = options.rate}.check();
  require_positive("the steps' pace (scale-pace)", options.step_pace);
  require_within("steps", static_cast<std::int64_t>(options.steps), 1, kMostTrainingSteps);
  require_within("seeds", static_cast<std::int64_t>(options.seeds), 1, kMostSeeds);
  check_records(options.steps, options.record_every);
  if (options.policy == StepPolicy::tracked && options.settings.step)
    throw Error(
        "a step that tracks the weights has no start of its own; leave the start empty, or fix the step");
  if (!options.activations || !options.text || !options.text->task.model) return;
  const WeightPlaces& places = options.text->task.model->places;
  if (std::ranges::any_of(places, [](const auto& place) { return place.first.expert.has_value(); }))
    throw Error("the activations of a mixture of experts cannot be quantized in training");
}

Schedule schedule_of(const TrainingRequest& options) {
  Schedule schedule =
      options.text
          ? options.text->schedule(options.steps, options.seeds, options.record_every)
          : Schedule{.steps = options.steps, .seeds = options.seeds, .record_every = options.record_every};
  schedule.adam.rate = options.rate;
  schedule.stops_at_divergence = true;
  schedule.first_seed = options.first_seed;
  return schedule;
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

std::string TrainingResult::quantization() const {
  if (is_from_version_1()) return std::to_string(bits) + "-bit weights";
  const auto& [optimizer, weights, inputs] = variants.front();
  const bool has_row_steps = weights->settings.has_row_steps() && !weights->settings.quantizer.format;
  return weights->settings.grid().adjective() + (has_row_steps ? " per-row weights" : " weights") +
         (inputs ? " and " + inputs->settings.grid().adjective() + " activations" : "");
}

TrainingResult train_estimators(const TrainingRequest& options, Execution& execution) {
  check_request(options);
  const int bits = options.settings.grid().bits();
  TrainingResult result{
      .bits = bits, .steps = options.steps, .backend = execution.backend().name(), .text = options.text};
  const auto add_runs = [&](const std::string& name, std::size_t colour, int run_bits) {
    for (Count i = 0; i < options.seeds; ++i)
      result.runs.push_back({name, colour, run_bits, options.first_seed + i});
  };
  add_runs(kFloatBaseline, kBaselineColour, 32);
  add_runs(kRoundedBaseline, kBaselineColour, bits);
  for (const Estimator& estimator : options.estimators) {
    add_runs(estimator.name, estimator.colour, bits);
    result.variants.push_back({baseline_optimizer(), FakeQuantizer{options.settings, estimator,
                                                                   options.policy, options.step_pace}});
    if (options.activations)
      result.variants.back().inputs =
          FakeQuantizer{*options.activations, estimator, options.policy, options.step_pace};
  }
  std::vector<TrainingVariant> variants = {{baseline_optimizer()}};
  variants.insert(variants.end(), result.variants.begin(), result.variants.end());
  const Schedule schedule = schedule_of(options);
  if (options.text) options.text->require_memory(variants, schedule, execution);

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
  const ProblemEntry& digits = problem_named("digits");
  const auto make_problem = [&](Count seed, Execution& quiet) {
    return options.text ? make_text_problem(options.text->task, options.first_seed + seed, quiet)
                        : digits.make({.seed = options.first_seed + seed}, quiet);
  };
  execution.expect((options.text ? options.text->parameters : digits.default_sizes.front()) *
                   variants.size() * options.seeds * options.steps);
  train(make_problem, variants, schedule, {record, publish}, execution);
  return result;
}

}  // namespace quantscope
