#include "engine/analyses/gradients/ste_training.h"

#include <deque>
#include <utility>

#include "engine/backends/gradient_kernels.h"
#include "engine/core/checks.h"
#include "engine/quantize/finite_values.h"
#include "engine/training/optimizer_state.h"

namespace quantscope {
namespace {

using digits_network::kMatrices;
using digits_network::kSizes;
constexpr double kQuantizedWeights = kSizes[kMatrices[0]] + kSizes[kMatrices[1]];

// With an estimator, the two steps are one more tensor of parameters.
class DigitsTrainer {
 public:
  DigitsTrainer(const Estimator* estimator, std::uint64_t seed, const TrainingRequest& options,
                Execution& execution)
      : estimator_(estimator),
        seed_(seed),
        options_(options),
        execution_(execution),
        worker_(execution.backend()),
        parameters_(digits_network::starting_parameters(seed)) {
    if (estimator != nullptr) {
      std::vector<float> steps;
      steps.reserve(kMatrices.size());
      for (const std::size_t matrix : kMatrices)
        steps.push_back(options.settings.starting_step(magnitudes_of(parameters_[matrix]).mean()));
      parameters_.push_back(steps);
    }
    for (const std::vector<float>& tensor : parameters_)
      moments_.emplace_back(baseline_optimizer(), tensor.size(), execution, worker_);
  }

  // Float32 training also gives the rounded run.
  void train_to(Count step, TrainingRun& run, TrainingRun* rounded) {
    if (run.diverged_at) return;
    Tensors before;
    while (done_ < step && !run.diverged_at) {
      execution_.check_stop();
      if (done_ + 1 == step) before = parameters_;
      if (!update()) run.diverged_at = done_;
    }
    if (!run.diverged_at) record(run, before);
    if (run.diverged_at) end_at_divergence(run);
    if (rounded == nullptr) return;
    rounded->diverged_at = run.diverged_at;
    if (run.diverged_at) end_at_divergence(*rounded);
    if (!run.diverged_at) rounded->points.push_back(evaluated(rounded_after()));
  }

 private:
  struct Quantized {
    std::vector<float> forward;
    std::vector<float> gradient;
    double step_gradient = 0;
  };

  Quantized quantize(const Estimator& estimator, const std::vector<float>& values, float step,
                     const float* upstream) {
    const WorkerQueue::Scope scope(worker_);
    const Count count = values.size();
    Quantized out{std::vector<float>(count), std::vector<float>(count)};
    worker_.queue().gradients().forward_and_backward(
        options_.settings.ste(estimator, step),
        {count, worker_.send(values.data(), count), worker_.send(upstream, count),
         worker_.receive(out.forward.data(), count), worker_.receive(out.gradient.data(), count),
         worker_.receive(&out.step_gradient, 1)});
    worker_.finish();
    return out;
  }

  Quantized quantize_matrix(const Tensors& parameters, std::size_t which, const float* upstream) {
    return quantize(*estimator_, parameters[kMatrices[which]], parameters.back()[which], upstream);
  }

  // What the network computes with.
  Tensors effective_parameters() {
    Tensors effective = parameters_;
    for (std::size_t i = 0; i < kMatrices.size() && estimator_ != nullptr; ++i)
      effective[kMatrices[i]] = quantize_matrix(parameters_, i, ones_.data()).forward;
    return effective;
  }

  Tensors rounded_after() {
    Tensors rounded = parameters_;
    for (const std::size_t matrix : kMatrices) {
      const float step =
          std::max(magnitudes_of(rounded[matrix]).largest / options_.settings.codes().positive, kStepFloor);
      rounded[matrix] = quantize(estimator_registry().front(), rounded[matrix], step, ones_.data()).forward;
    }
    return rounded;
  }

  void end_at_divergence(TrainingRun& run) const {
    if (run.points.back().step != done_) run.points.push_back({done_});
  }

  // False when the run has diverged, before this update or by it.
  bool update() {
    const double loss = digits_network::find_gradients(effective_parameters(),
                                                       digits_network::batch(seed_, done_), gradients_);
    if (done_ == 0) first_loss_ = loss;
    if (has_diverged(loss, first_loss_) || !std::ranges::all_of(gradients_, all_finite)) return false;
    if (estimator_ != nullptr) {
      std::vector<float> of_steps;
      for (std::size_t i = 0; i < kMatrices.size(); ++i) {
        Quantized back = quantize_matrix(parameters_, i, gradients_[kMatrices[i]].data());
        const double factor =
            estimator_->step_factor(back.gradient.size(), static_cast<int>(options_.settings.bits));
        of_steps.push_back(
            static_cast<float>(std::clamp<double>(back.step_gradient * factor, -FLT_MAX, FLT_MAX)));
        gradients_[kMatrices[i]] = std::move(back.gradient);
      }
      gradients_.push_back(of_steps);
    }
    const math::AdamStep step = AdamSettings{.rate = options_.rate}.step(++done_);
    for (std::size_t i = 0; i < parameters_.size(); ++i)
      moments_[i].step_on_host(step, parameters_[i], gradients_[i].data());
    if (estimator_ != nullptr && estimator_->learns_step()) {
      for (float& learned : parameters_.back()) learned = std::max(learned, kStepFloor);
    }
    return std::ranges::all_of(parameters_, all_finite);
  }

  [[nodiscard]] TrainingPoint evaluated(const Tensors& parameters) const {
    const double loss = digits_network::evaluate(parameters, digits().training).loss;
    if (!std::isfinite(loss)) return {done_};
    return {done_, loss, digits_network::evaluate(parameters, digits().test).accuracy};
  }

  void record(TrainingRun& run, const Tensors& before) {
    TrainingPoint& point = run.points.emplace_back(evaluated(effective_parameters()));
    // No batch follows the last update.
    if (done_ == options_.steps && has_diverged(point.loss.value_or(NAN), first_loss_))
      run.diverged_at = done_;
    if (estimator_ == nullptr) return;
    double dead = 0;
    double flips = 0;
    for (std::size_t i = 0; i < kMatrices.size(); ++i) {
      dead += static_cast<double>(
          std::ranges::count(quantize_matrix(parameters_, i, ones_.data()).gradient, 0.0F));
      const auto code_in = [&](const Tensors& tensors, Count index) {
        return math::round_to_code(options_.settings.ste(*estimator_, tensors.back()[i]),
                                   tensors[kMatrices[i]][index])
            .q;
      };
      for (Count index = 0; !before.empty() && index < kSizes[kMatrices[i]]; ++index)
        flips += code_in(before, index) != code_in(parameters_, index) ? 1 : 0;
    }
    point.dead_share = dead / kQuantizedWeights;
    if (!before.empty()) point.flip_rate = flips / kQuantizedWeights;
    run.step_collapsed = estimator_->learns_step() && std::ranges::min(parameters_.back()) <= kStepFloor;
  }

  const Estimator* estimator_;
  std::uint64_t seed_;
  const TrainingRequest& options_;
  Execution& execution_;
  WorkerQueue worker_;
  Tensors parameters_;
  Tensors gradients_;
  std::deque<OptimizerState> moments_;
  std::vector<float> ones_ = std::vector<float>(std::ranges::max(kSizes), 1);
  Count done_ = 0;
  double first_loss_ = 0;
};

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
  for (const Estimator* estimator : options.estimators) add_runs(estimator->name, estimator, bits);

  std::deque<DigitsTrainer> trainers;
  for (const TrainingRun& run : result.runs) {
    if (run.name != kRoundedBaseline) trainers.emplace_back(run.estimator, run.seed, options, execution);
  }
  execution.expect(options.steps);
  for (const Count step : recorded_steps(options.steps)) {
    execution.run_in_order(trainers.size(), [&](Count i) {
      TrainingRun& later = result.runs[i + options.seeds];
      const bool is_float = i < options.seeds;
      trainers[i].train_to(step, is_float ? result.runs[i] : later, is_float ? &later : nullptr);
      return Execution::Merge();
    });
    execution.advance(step - std::exchange(result.steps_done, step));
    if (options.on_progress) options.on_progress(result);
  }
  return result;
}

}  // namespace quantscope
