#include "engine/analyses/adam/adam_comparison.h"

#include <fmt/core.h>

#include "engine/analyses/adam/adam_timing.h"
#include "engine/backends/chunking.h"
#include "engine/checkpoints/selection.h"
#include "engine/core/checks.h"
#include "engine/core/error.h"
#include "engine/core/machine.h"
#include "engine/core/text.h"
#include "engine/quantize/finite_values.h"
#include "engine/training/trainer.h"

namespace quantscope {
namespace {

void record_adam_point(const RunSnapshot& snapshot, OptimizerRun& log) {
  const RunState& run = snapshot.run;
  log.diverged_at = run.diverged_at;
  log.first_nonfinite_step = run.stopped_at;
  if (run.stopped_at) {
    end_curve(log.points, *run.stopped_at);
    return;
  }
  TensorPoint all;
  std::vector<TensorPoint> tensors;
  for (std::size_t i = 0; i < run.parameters.size(); ++i)
    all += tensors.emplace_back(TensorPoint{run.parameters[i].size(),
                                            snapshot.drifts.empty() ? DriftSums() : snapshot.drifts[i],
                                            run.lost_v[i], magnitudes_of(run.parameters[i]).largest});
  AdamPoint& point = log.points.emplace_back(AdamPoint{.step = snapshot.step,
                                                       .loss = snapshot.score->loss,
                                                       .test_accuracy = snapshot.score->test_accuracy,
                                                       .max_abs_weight = all.max_abs_weight,
                                                       .eval_loss = snapshot.score->eval_loss});
  if (snapshot.step > 0) point.v_zero_share = all.v_zero_share();
  if (snapshot.drifts.empty()) return;
  point.drift = all.drift.ratio();
  log.tensors = std::move(tensors);
  log.tensors_step = snapshot.step;
}

std::vector<MomentPicture> pictures_of(const RunState& run, const Words& names,
                                       const std::vector<Optimizer>& optimizers, const Execution& execution) {
  std::vector<MomentPicture> pictures;
  for (std::size_t i = 0; i < names.size(); ++i) {
    MomentSurvey survey(optimizers, names[i], run.parameters[i].size());
    const Chunking chunking(run.parameters[i].size(), Count{1} << 18U);
    for (Count chunk = 0; chunk < chunking.chunks(); ++chunk) {
      execution.check_stop();
      std::vector<math::Moments> part = run.moments[i].moments(chunking.range(chunk));
      std::ranges::transform(part, part.begin(), math::storable);
      survey.add(part);
    }
    pictures.push_back(survey.picture());
  }
  return pictures;
}

std::size_t pictured_tensor(const std::optional<std::string>& name, const Words& names,
                            const Tensors& parameters) {
  if (!name)
    return static_cast<std::size_t>(std::ranges::max_element(parameters, {}, &std::vector<float>::size) -
                                    parameters.begin());
  const auto found = std::ranges::find(names, *name);
  if (found == names.end())
    throw Error(fmt::format("there is no tensor '{}' to show the moments of; the tensors are {}", *name,
                            some_of(names)));
  return static_cast<std::size_t>(found - names.begin());
}

std::vector<float> concatenated_values(const Tensors& tensors) {
  std::vector<float> values;
  for (const std::vector<float>& tensor : tensors) values.insert(values.end(), tensor.begin(), tensor.end());
  return values;
}

void require_floats(const LoadedTensor& tensor, const char* role) {
  if (!tensor.info().has_values())
    throw Error(fmt::format("{}: {}, tensor '{}': {}", tensor.source->catalog().label, role,
                            tensor.info().name, obstacle(tensor.info())));
}

// Returns the number of steps in the recorded gradients. Throws if their shape does not match the start.
Count recorded_steps_in(const LoadedTensor& gradients, const TensorInfo& start) {
  require_floats(gradients, "the gradients");
  const TensorInfo& info = gradients.info();
  if (info.shape == start.shape) return 1;
  const Count width = info.shape.size() < 2 ? info.elements : info.elements / info.shape[0];
  const bool is_laid_out_alike = info.shape.size() <= 2 || start.shape.size() < 2 ||
                                 Shape(info.shape.begin() + 1, info.shape.end()) == start.shape;
  if (width != start.elements || !is_laid_out_alike) {
    throw Error(
        fmt::format("{}: the gradients have shape {}, which is {} values a step, but the start '{}' has "
                    "shape {}; they must be [steps, {}]",
                    gradients.source->catalog().label, shape_text(info.shape), width, start.name,
                    shape_text(start.shape), start.elements));
  }
  return info.elements / width;
}

void check_fit_with_problem(const AdamRequest& options) {
  const ProblemEntry& problem = *options.problem;
  const auto refuse = [&](bool is_wrong, const char* cause) {
    if (is_wrong) throw Error(fmt::format("the problem '{}' {}", problem.name, cause));
  };
  refuse(options.start && problem.start == ProblemEntry::Start::own,
         "makes its own start, and takes no source");
  refuse(!options.start && problem.replays(), "needs a source to start from");
  refuse(options.gradients.has_value() != problem.replays(),
         problem.replays() ? "needs a file of gradients" : "takes no gradients");
  refuse(problem.replays() && options.seeds != 1, "has nothing random, and takes one seed");
  refuse(options.noise && !problem.has_noise, "takes no noise");
  refuse(!options.sizes.empty() && options.start, "takes its size from the source, and no parameter count");
  refuse(!options.sizes.empty() && !problem.has_any_size,
         "has a size of its own, and takes no parameter count");
  if (options.start) require_floats(*options.start, "the start");
}

void check_memory(const std::vector<Optimizer>& optimizers, Count parameters, Count seeds,
                  const Backend& backend) {
  constexpr double kProblemArrays = 4;  // the start, the gradients, and at most two of the problem's own
  const double array_bytes = static_cast<double>(parameters) * sizeof(float);
  double state_bytes = 0;
  for (const Optimizer& optimizer : optimizers)
    state_bytes += static_cast<double>(state_size(optimizer, parameters).total());
  const auto require = [&](double bytes_per_seed, Count available, const char* where) {
    const double needed = bytes_per_seed * static_cast<double>(seeds);
    if (needed <= static_cast<double>(available)) return;
    throw Error(fmt::format(
        "{} parameters do not fit in {}: {} and {} need {}, and {} is available; `memory` projects such "
        "sizes",
        with_thousands(parameters), where, counted(optimizers.size(), "optimizer"), counted(seeds, "seed"),
        short_bytes(static_cast<Count>(std::min(needed, 1e19))), short_bytes(available)));
  };
  const double on_host = (kProblemArrays + static_cast<double>(optimizers.size())) * array_bytes;
  require(on_host + (backend.shares_host_memory() ? state_bytes : 0), available_memory(), "memory");
  // A worker copies the parameters and the gradients to the GPU, into buffers of up to twice their size.
  if (!backend.shares_host_memory())
    require(state_bytes + 4 * array_bytes, backend.free_memory(), "the GPU's memory");
}

void compare_at_size(const AdamRequest& options, Count parameters, AdamResult& result, Execution& execution) {
  SizeComparison& size = result.sizes.emplace_back(SizeComparison{parameters});
  std::vector<TrainingVariant> variants;
  for (std::size_t optimizer = 0; optimizer < result.optimizers.size(); ++optimizer) {
    variants.push_back({result.optimizers[optimizer]});
    for (Count i = 0; i < options.seeds; ++i) size.runs.push_back({optimizer, options.first_seed + i});
  }
  size.states.resize(variants.size());
  std::vector<Count> tensor_sizes;

  const auto make_problem = [&](Count seed, Execution& quiet) {
    if (options.text) return make_text_problem(options.text->task, options.first_seed + seed, quiet);
    return options.problem->make(
        {parameters, options.first_seed + seed, options.noise.value_or(AdamRequest::kDefaultNoise),
         options.start, options.gradients},
        quiet);
  };
  const auto record = [&](const RunSnapshot& snapshot) {
    record_adam_point(snapshot, size.runs[snapshot.variant * options.seeds + snapshot.seed]);
    if (snapshot.seed > 0) return;
    const RunState& run = snapshot.run;
    if (snapshot.step == 0) {
      for (const OptimizerState& state : run.moments) size.states[snapshot.variant] += state.size();
      size.tensor_names = snapshot.problem.tensor_names();
      size.pictured = pictured_tensor(options.pictured, size.tensor_names, run.parameters);
    }
    if (snapshot.step < result.steps) return;
    if (snapshot.variant == result.baseline && options.wants_picture)
      size.pictures = pictures_of(run, size.tensor_names, options.optimizers, execution);
    if (snapshot.variant > 0) return;
    for (const std::vector<float>& tensor : run.parameters) tensor_sizes.push_back(tensor.size());
    if (options.wants_last_parameters && !result.last_parameters)
      result.last_parameters =
          std::make_shared<const std::vector<float>>(concatenated_values(run.parameters));
  };
  const auto publish = [&](Count step) {
    if (options.on_progress && step < result.steps) options.on_progress(result);
  };
  Schedule schedule =
      options.text
          ? options.text->schedule(result.steps, options.seeds, options.record_every)
          : Schedule{.steps = result.steps, .seeds = options.seeds, .record_every = options.record_every};
  schedule.adam = options.settings;
  schedule.baseline = result.baseline;
  schedule.first_seed = options.first_seed;
  if (options.text) options.text->require_memory(variants, schedule, execution);
  train(make_problem, variants, schedule, {record, publish}, execution);
  if (options.wants_times)
    size.step_seconds = time_optimizer_steps(result.optimizers, size.tensor_names, tensor_sizes, execution);
}

}  // namespace

void TensorPoint::operator+=(const TensorPoint& other) {
  elements += other.elements;
  drift += other.drift;
  lost_v += other.lost_v;
  max_abs_weight = std::max(max_abs_weight, other.max_abs_weight);
}

std::vector<const OptimizerRun*> SizeComparison::runs_of(std::size_t optimizer) const {
  std::vector<const OptimizerRun*> found;
  for (const OptimizerRun& run : runs) {
    if (run.optimizer == optimizer) found.push_back(&run);
  }
  return found;
}

std::vector<std::filesystem::path> input_files(const AdamRequest& options) {
  std::vector<std::filesystem::path> files;
  for (const std::optional<LoadedTensor>& tensor : {options.start, options.gradients}) {
    if (tensor) std::ranges::copy(tensor->source->catalog().files, std::back_inserter(files));
  }
  return files;
}

AdamResult compare_optimizers(const AdamRequest& options, Execution& execution) {
  options.settings.check();
  require_within("seeds", static_cast<std::int64_t>(options.seeds), 1, kMostSeeds);
  require_not_negative("the noise", options.noise.value_or(0));
  check_fit_with_problem(options);
  const Count recorded = options.gradients ? recorded_steps_in(*options.gradients, options.start->info()) : 0;
  AdamResult result{.problem = options.problem,
                    .optimizers = options.optimizers,
                    .shown_optimizers = options.optimizers.size(),
                    .steps = options.steps.value_or(options.gradients ? recorded
                                                    : options.text    ? options.text->usual_steps
                                                                      : options.problem->default_steps),
                    .backend = execution.backend().name(),
                    .text = options.text};
  require_within("steps", static_cast<std::int64_t>(result.steps), 1,
                 options.gradients ? static_cast<std::int64_t>(recorded) : kMostTrainingSteps);
  check_records(result.steps, options.record_every);
  result.baseline = static_cast<std::size_t>(
      std::ranges::find_if(result.optimizers, &Optimizer::is_baseline) - result.optimizers.begin());
  if (result.baseline == result.optimizers.size()) result.optimizers.push_back(baseline_optimizer());

  std::vector<Count> sizes = options.sizes.empty() ? options.problem->default_sizes : options.sizes;
  if (options.start) sizes = {options.start->info().elements};
  if (options.text) sizes = {options.text->parameters};
  for (const Count parameters : sizes) {
    if (!options.text) check_memory(result.optimizers, parameters, options.seeds, execution.backend());
    execution.expect(parameters * result.optimizers.size() * options.seeds * result.steps);
  }
  for (const Count parameters : sizes) {
    if (std::ranges::count(result.sizes, parameters, &SizeComparison::parameters) == 0)
      compare_at_size(options, parameters, result, execution);
  }
  result.is_complete = true;
  return result;
}

}  // namespace quantscope
