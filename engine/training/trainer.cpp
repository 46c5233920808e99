#include "engine/training/trainer.h"

#include <algorithm>

#include "engine/backends/cpu/strip_kernels.h"
#include "engine/quantize/finite_values.h"
#include "engine/training/training_log.h"

namespace quantscope {
namespace {

using Losses = std::vector<std::optional<double>>;

// Returns the squared distance between each tensor and its partner.
std::vector<double> squared_distances(const Tensors& a, const Tensors& b, Execution& execution) {
  std::vector<double> sums(a.size());
  execution.run_in_order(a.size(), [&](Count tensor) {
    double sum = 0;
    for (Count i = 0; i < a[tensor].size(); ++i) {
      const double gap = static_cast<double>(a[tensor][i]) - static_cast<double>(b[tensor][i]);
      sum += gap * gap;
    }
    sums[tensor] = sum;
    return Execution::Merge();
  });
  return sums;
}

void mark_divergence(RunState& run, Count step, bool stops) {
  run.diverged_at = std::min(run.diverged_at.value_or(step), step);
  if (stops) run.stopped_at = std::min(run.stopped_at.value_or(step), step);
}

// Runs of one seed that take each step together on one thread, sharing a problem and the batches that it
// draws.
class RunGroup {
 public:
  // `progress` is the caller's execution, and `execution` does the work.
  RunGroup(const ProblemFactory& make_problem, Count seed, std::span<const TrainingVariant> variants,
           std::size_t first_variant, const Schedule& schedule, Execution& execution, Execution& progress)
      : seed_(seed),
        first_variant_(first_variant),
        schedule_(schedule),
        execution_(execution),
        progress_(progress),
        worker_(execution.backend()),
        problem_(make_problem(seed, execution)),
        quantized_(problem_->quantized_tensors()),
        start_(problem_->start()),
        first_losses_(variants.size()) {
    std::vector<std::string> names = problem_->tensor_names();
    names.resize(start_.size());
    for (const TrainingVariant& variant : variants) {
      RunState& run = runs_.emplace_back();
      run.lost_v.resize(start_.size());
      for (const std::vector<float>& tensor : start_) {
        const std::size_t index = run.parameters.size();
        execution.check_stop();
        run.parameters.push_back(tensor);
        run.moments.emplace_back(
            variant.optimizer.for_tensor(names[index]), tensor.size(), execution, worker_,
            math::MomentDraws{schedule.first_seed + seed, stream_for(Draw::moment_rounding, index)});
        progress_per_step_ += tensor.size();
      }
      if (variant.weights)
        run.quantizer.emplace(*variant.weights, quantized_, schedule.first_seed + seed, execution, worker_);
      if (variant.inputs)
        run.input_quantizer.emplace(*variant.inputs, schedule.first_seed + seed, execution, worker_);
    }
    if (!schedule.baseline) start_.clear();
  }

  void train_to(Count step) {
    Losses losses(runs_.size());
    for (; done_ < step && !std::ranges::all_of(runs_, has_stopped); ++done_) {
      execution_.check_stop();
      problem_->draw(done_);
      for (std::size_t i = 0; i < runs_.size(); ++i)
        losses[i] = runs_[i].stopped_at ? std::nullopt : update(runs_[i], done_ + 1 == step);
      judge(losses);
      progress_.advance(progress_per_step_);
    }
    if (done_ < step) progress_.advance((step - done_) * progress_per_step_);
    done_ = step;
  }

  void record(const TrainingObserver& observer) {
    std::vector<std::optional<Problem::Score>> scores(runs_.size());
    Losses losses(runs_.size());
    for (std::size_t i = 0; i < runs_.size(); ++i) {
      if (runs_[i].stopped_at) continue;
      const Problem::Score score = problem_->score(network_of(runs_[i], true));
      losses[i] = score.loss;
      scores[i] = score.if_finite();
    }
    // No batch follows the last update, so its score is judged instead.
    if (done_ == schedule_.steps) judge(losses);

    const RunState* baseline = schedule_.baseline ? &runs_[*schedule_.baseline] : nullptr;
    const bool has_baseline = baseline != nullptr && !baseline->stopped_at;
    const std::vector<double> travelled =
        has_baseline ? squared_distances(baseline->parameters, start_, execution_) : std::vector<double>();
    for (std::size_t i = 0; i < runs_.size(); ++i) {
      std::vector<DriftSums> drifts;
      if (has_baseline && !runs_[i].stopped_at) {
        for (const double apart : squared_distances(runs_[i].parameters, baseline->parameters, execution_))
          drifts.push_back({apart, travelled[drifts.size()]});
      }
      observer.record({seed_, first_variant_ + i, done_, *problem_, runs_[i], scores[i], drifts, execution_});
    }
  }

 private:
  static bool has_stopped(const RunState& run) { return run.stopped_at.has_value(); }

  Network network_of(RunState& run, bool is_scored) {
    Network network(run.parameters, done_);
    if (run.quantizer) run.quantizer->forward(network, rounded_, is_scored);
    if (run.input_quantizer) network.inputs = &*run.input_quantizer;
    return network;
  }

  // Makes one update, and returns the loss from before it if the problem watches one at this step.
  std::optional<double> update(RunState& run, bool is_recorded) {
    const Network network = network_of(run, false);
    Tensors& gradients = problem_->gradients_at(network);
    const std::optional<double> loss = problem_->watched_loss(network);
    const bool needs_finite_gradients = schedule_.stops_at_divergence || run.quantizer;
    if (!std::isfinite(loss.value_or(0)) ||
        (needs_finite_gradients && !std::ranges::all_of(gradients, all_finite))) {
      mark_divergence(run, done_, true);
    } else if (!apply(run, gradients, is_recorded)) {
      mark_divergence(run, done_ + 1, true);
    }
    return loss;
  }

  // Steps the run along the problem's gradients, and returns whether everything that it learns is still
  // finite.
  bool apply(RunState& run, Tensors& gradients, bool is_recorded) const {
    const math::AdamStep step = schedule_.adam.step(done_ + 1);
    if (run.quantizer) run.quantizer->backward(run.parameters, gradients, done_, step);
    bool is_finite = !run.quantizer || run.quantizer->has_finite_steps();
    is_finite = (!run.input_quantizer || run.input_quantizer->learn(step)) && is_finite;
    run.gradient_squares.resize(quantized_.size());
    for (std::size_t i = 0; is_recorded && i < quantized_.size(); ++i) {
      const std::vector<float>& own = gradients[quantized_[i].index];
      run.gradient_squares[i] = cpu::widest_strip_kernels().dot(own.data(), own.data(), own.size());
    }
    for (std::size_t i = 0; i < gradients.size(); ++i) {
      run.moments[i].step_on_host(step, run.parameters[i], gradients[i].data(),
                                  is_recorded ? &run.lost_v[i] : nullptr);
      is_finite = is_finite && all_finite(run.parameters[i]);
    }
    return is_finite;
  }

  // Applies the schedule's rule of divergence to the losses that the runs had after `done_` updates.
  void judge(const Losses& losses) {
    constexpr double kMostLossRatio = 100;
    for (std::size_t i = 0; i < runs_.size(); ++i) {
      if (!std::isfinite(losses[i].value_or(0))) mark_divergence(runs_[i], done_, true);
    }
    for (std::size_t i = 0; i < runs_.size(); ++i) {
      const std::size_t reference = schedule_.baseline.value_or(i);
      const double current = runs_[reference].stopped_at ? 0 : losses[reference].value_or(0);
      if (done_ == 0) first_losses_[i] = current;
      const double usual = schedule_.baseline ? std::max(first_losses_[i], current) : first_losses_[i];
      if (usual > 0 && losses[i] > kMostLossRatio * usual)
        mark_divergence(runs_[i], done_, schedule_.stops_at_divergence);
    }
  }

  Count seed_;
  std::size_t first_variant_;
  const Schedule& schedule_;
  Execution& execution_;
  Execution& progress_;
  WorkerQueue worker_;
  std::unique_ptr<Problem> problem_;
  std::vector<QuantizedTensor> quantized_;
  Tensors start_;    // kept only for the drift from a baseline
  Tensors rounded_;  // of whichever run is at work
  std::deque<RunState> runs_;
  Count progress_per_step_ = 0;
  Count done_ = 0;
  std::vector<double> first_losses_;
};

}  // namespace

void train(const ProblemFactory& make_problem, std::span<const TrainingVariant> variants,
           const Schedule& schedule, const TrainingObserver& observer, Execution& execution) {
  // Variants that are compared with a baseline must keep step with it. Otherwise each is a task of its own.
  const std::size_t group_size = schedule.baseline || schedule.shares_problem ? variants.size() : 1;
  // Kernels count their own progress in other units.
  Execution quiet(execution.backend(), execution.threads(), {.stop = execution.stop_token()});
  std::deque<RunGroup> groups;
  for (std::size_t first = 0; first < variants.size(); first += group_size) {
    for (Count seed = 0; seed < schedule.seeds; ++seed)
      groups.emplace_back(make_problem, seed, variants.subspan(first, group_size), first, schedule, quiet,
                          execution);
  }
  for (const Count step : recorded_steps(schedule.steps, schedule.record_every)) {
    quiet.run_in_order(groups.size(), [&](Count i) {
      groups[i].train_to(step);
      groups[i].record(observer);
      return Execution::Merge();
    });
    if (observer.step_reached) observer.step_reached(step);
  }
}

}  // namespace quantscope
