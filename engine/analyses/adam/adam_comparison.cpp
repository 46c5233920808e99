#include "engine/analyses/adam/adam_comparison.h"

#include <fmt/core.h>

#include <deque>
#include <numeric>
#include <utility>

#include "engine/analyses/adam/adam_timing.h"
#include "engine/checkpoints/selection.h"
#include "engine/core/checks.h"
#include "engine/core/error.h"
#include "engine/core/machine.h"
#include "engine/core/text.h"
#include "engine/quantize/finite_values.h"
#include "engine/training/optimizer_state.h"

namespace quantscope {
namespace {

double distance_between(const Tensors& a, const Tensors& b) {
  double sum = 0;
  for (std::size_t tensor = 0; tensor < a.size(); ++tensor) {
    for (Count i = 0; i < a[tensor].size(); ++i)
      sum += std::pow(static_cast<double>(a[tensor][i]) - static_cast<double>(b[tensor][i]), 2);
  }
  return std::sqrt(sum);
}

// Every optimizer on one seed's problem.
class Race {
 public:
  Race(const AdamRequest& options, const AdamResult& result, const ProblemSetting& setting,
       Execution& execution)
      : settings_(options.settings),
        baseline_(result.baseline),
        steps_(result.steps),
        parameter_count_(static_cast<double>(setting.parameters)),
        execution_(execution),
        worker_(execution.backend()),
        problem_(options.problem->make(setting, execution)),
        start_(problem_->start()) {
    for (const Optimizer& optimizer : result.optimizers) {
      Runner& runner = runners_.emplace_back(start_);
      for (const std::vector<float>& tensor : start_)
        runner.moments.emplace_back(optimizer, tensor.size(), execution, worker_);
    }
  }

  // `runs` has one for each optimizer.
  void run_to(Count step, const std::vector<OptimizerRun*>& runs) {
    for (; done_ < step; ++done_) {
      execution_.check_stop();
      problem_->draw(done_);
      for (std::size_t i = 0; i < runs.size(); ++i) update(runners_[i], *runs[i], done_ + 1 == step);
      judge_losses(runs);
      execution_.advance(static_cast<Count>(parameter_count_));
    }
    if (step == steps_) {
      for (std::size_t i = 0; i < runs.size(); ++i)
        watch(runners_[i], *runs[i], problem_->score(runners_[i].parameters).loss);
      judge_losses(runs);
    }
    const bool has_baseline = !runs[baseline_]->first_nonfinite_step;
    const double travelled = distance_between(runners_[baseline_].parameters, start_);
    for (std::size_t i = 0; i < runs.size(); ++i) {
      if (!runs[i]->first_nonfinite_step)
        record(runners_[i], *runs[i], has_baseline ? std::optional(travelled) : std::nullopt);
    }
  }

  [[nodiscard]] StateSize state_of(std::size_t optimizer) const {
    StateSize size;
    for (const OptimizerState& state : runners_[optimizer].moments) size += state.size();
    return size;
  }

  [[nodiscard]] const Tensors& parameters_of(std::size_t optimizer) const {
    return runners_[optimizer].parameters;
  }

  [[nodiscard]] MomentPicture picture(const std::vector<Optimizer>& optimizers) const {
    constexpr Count kAtOnce = Count{1} << 18U;
    const auto largest = std::ranges::max_element(start_, {}, &std::vector<float>::size);
    MomentSurvey survey(optimizers, largest->size());
    for (Count first = 0; first < largest->size(); first += kAtOnce) {
      execution_.check_stop();
      std::vector<math::Moments> part = runners_[baseline_].moments[largest - start_.begin()].moments(
          {first, std::min(first + kAtOnce, largest->size())});
      std::ranges::transform(part, part.begin(), math::storable);
      survey.add(part);
    }
    return survey.picture();
  }

  [[nodiscard]] std::vector<Count> tensor_sizes() const {
    std::vector<Count> sizes(start_.size());
    std::ranges::transform(start_, sizes.begin(), &std::vector<float>::size);
    return sizes;
  }

 private:
  struct Runner {
    explicit Runner(Tensors start) : parameters(std::move(start)) {}

    Tensors parameters;
    std::deque<OptimizerState> moments;
    Count lost_v = 0;            // in the last recorded update
    std::optional<double> loss;  // where it is watched
  };

  void watch(Runner& runner, OptimizerRun& run, std::optional<double> loss) const {
    runner.loss = run.first_nonfinite_step ? std::nullopt : loss;
    if (!std::isfinite(runner.loss.value_or(0))) stop(run, done_);
  }

  // A small start may lie below the noise, so the 32-bit run says what is usual too.
  void judge_losses(const std::vector<OptimizerRun*>& runs) {
    const double of_baseline =
        runs[baseline_]->first_nonfinite_step ? 0 : runners_[baseline_].loss.value_or(0);
    if (done_ == 0) first_loss_ = of_baseline;
    for (std::size_t i = 0; i < runs.size(); ++i) {
      const std::optional<double> loss = std::exchange(runners_[i].loss, std::nullopt);
      if (loss && has_diverged(*loss, std::max(first_loss_, of_baseline)))
        runs[i]->diverged_at = std::min(runs[i]->diverged_at.value_or(done_), done_);
    }
  }

  void update(Runner& runner, OptimizerRun& run, bool is_recorded) {
    if (run.first_nonfinite_step) return;
    const Tensors& gradients = problem_->gradients_at(runner.parameters);
    watch(runner, run, problem_->watched_loss(runner.parameters, done_));
    if (run.first_nonfinite_step) return;
    const math::AdamStep step = settings_.step(done_ + 1);
    runner.lost_v = 0;
    for (std::size_t i = 0; i < gradients.size(); ++i) {
      Count lost = 0;
      runner.moments[i].step_on_host(step, runner.parameters[i], gradients[i].data(),
                                     is_recorded ? &lost : nullptr);
      runner.lost_v += lost;
    }
    if (!std::ranges::all_of(runner.parameters, all_finite)) stop(run, done_ + 1);
  }

  static void stop(OptimizerRun& run, Count step) {
    run.first_nonfinite_step = step;
    run.diverged_at = run.diverged_at.value_or(step);
    if (run.points.back().step != step) run.points.push_back({step});
  }

  void record(const Runner& runner, OptimizerRun& run, std::optional<double> baseline_travelled) const {
    Problem::Score score = problem_->score(runner.parameters);
    if (!std::isfinite(score.loss.value_or(0))) score = {};
    AdamPoint& point = run.points.emplace_back(AdamPoint{done_, score.loss, score.test_accuracy});
    for (const std::vector<float>& tensor : runner.parameters)
      point.max_abs_weight =
          std::max<double>(point.max_abs_weight.value_or(0), magnitudes_of(tensor).largest);
    if (done_ > 0) point.v_zero_share = static_cast<double>(runner.lost_v) / parameter_count_;
    if (baseline_travelled) {
      const double apart = distance_between(runner.parameters, runners_[baseline_].parameters);
      point.drift = apart == 0 ? 0 : apart / *baseline_travelled;
    }
  }

  AdamSettings settings_;
  std::size_t baseline_;
  Count steps_;
  double parameter_count_;
  Execution& execution_;
  WorkerQueue worker_;
  std::unique_ptr<Problem> problem_;
  Tensors start_;
  std::deque<Runner> runners_;
  Count done_ = 0;
  double first_loss_ = 0;
};

void require_floats(const LoadedTensor& tensor, const char* role) {
  if (!tensor.info().has_values())
    throw Error(fmt::format("{}: {}, tensor '{}': {}", tensor.source->catalog().label, role,
                            tensor.info().name, obstacle(tensor.info())));
}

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
  // A worker rounds its two arrays up to a power of two.
  if (!backend.shares_host_memory())
    require(state_bytes + 4 * array_bytes, backend.free_memory(), "the GPU's memory");
}

void compare_at_size(const AdamRequest& options, Count parameters, AdamResult& result, Execution& execution) {
  SizeComparison& size = result.sizes.emplace_back(SizeComparison{parameters});
  std::deque<Race> races;
  for (Count i = 0; i < options.seeds; ++i) {
    races.emplace_back(
        options, result,
        ProblemSetting{parameters, options.first_seed + i, options.noise.value_or(AdamRequest::kDefaultNoise),
                       options.start, options.gradients},
        execution);
  }
  for (std::size_t optimizer = 0; optimizer < result.optimizers.size(); ++optimizer) {
    size.states.push_back(races[0].state_of(optimizer));
    for (Count i = 0; i < options.seeds; ++i) size.runs.push_back({optimizer, options.first_seed + i});
  }
  for (const Count step : recorded_steps(result.steps)) {
    execution.run_in_order(races.size(), [&](Count race) {
      std::vector<OptimizerRun*> runs;
      for (Count i = race; i < size.runs.size(); i += options.seeds) runs.push_back(&size.runs[i]);
      races[race].run_to(step, runs);
      return Execution::Merge();
    });
    if (options.on_progress && step < result.steps) options.on_progress(result);
  }
  if (options.wants_picture) size.picture = races[0].picture(options.optimizers);
  if (options.wants_last_parameters && !result.last_parameters) {
    std::vector<float> flat;
    for (const std::vector<float>& tensor : races[0].parameters_of(0))
      flat.insert(flat.end(), tensor.begin(), tensor.end());
    result.last_parameters = std::make_shared<const std::vector<float>>(std::move(flat));
  }
  const std::vector<Count> tensor_sizes = races[0].tensor_sizes();
  races.clear();
  if (options.wants_times)
    size.step_seconds = time_optimizer_steps(result.optimizers, tensor_sizes, execution);
}

}  // namespace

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
  AdamResult result{
      .problem = options.problem,
      .optimizers = options.optimizers,
      .shown_optimizers = options.optimizers.size(),
      .steps = options.steps.value_or(options.gradients ? recorded : options.problem->default_steps),
      .backend = execution.backend().name()};
  require_within("steps", static_cast<std::int64_t>(result.steps), 1,
                 options.gradients ? static_cast<std::int64_t>(recorded) : kMostTrainingSteps);
  result.baseline = static_cast<std::size_t>(
      std::ranges::find_if(result.optimizers, &Optimizer::is_baseline) - result.optimizers.begin());
  if (result.baseline == result.optimizers.size()) result.optimizers.push_back(baseline_optimizer());

  std::vector<Count> sizes = options.sizes.empty() ? options.problem->default_sizes : options.sizes;
  if (options.start) sizes = {options.start->info().elements};
  for (const Count parameters : sizes) {
    check_memory(result.optimizers, parameters, options.seeds, execution.backend());
    execution.expect(parameters * options.seeds * result.steps);
  }
  for (const Count parameters : sizes) {
    if (std::ranges::count(result.sizes, parameters, &SizeComparison::parameters) == 0)
      compare_at_size(options, parameters, result, execution);
  }
  result.is_complete = true;
  return result;
}

}  // namespace quantscope
