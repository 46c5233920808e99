#include "engine/analyses/gradients/step_errors.h"

#include <algorithm>

#include "engine/backends/gradient_kernels.h"

namespace quantscope {
namespace {

// Measures all trials in one pass.
void measure_with_kernels(const TensorView& view, double count, const std::vector<StepTrial>& trials,
                          const SteSettings& settings, std::vector<TrialError>& errors,
                          Execution& execution) {
  stream_finite(view, execution, [&](FloatSpan values, WorkerQueue& worker) -> Execution::Merge {
    const float* sent = worker.send(values.data(), values.size());
    const auto sums = worker.host_array<math::StepErrorSums>(trials.size());
    math::StepErrorSums* target = worker.receive(sums.data(), sums.size());
    for (const StepTrial& trial : trials)
      worker.queue().gradients().step_error(settings.ste(*trial.estimator, trial.steps.steps[0]), sent,
                                            values.size(), target++);
    worker.finish();
    return [&, part = std::vector(sums.begin(), sums.end())] {
      for (std::size_t i = 0; i < part.size(); ++i) {
        errors[i].mse += part[i].squared / count;
        errors[i].gradients[0] += 2 * part[i].step / count;
      }
    };
  });
}

void measure_with_formula(const TensorView& view, const std::vector<Magnitudes>& groups, double count,
                          const RoundingPlan& plan, const Estimator& estimator, TrialError& error,
                          Execution& execution) {
  visit_strips(view, plan, execution, [&](Strips& strips) -> Execution::Merge {
    double squared = 0;
    std::vector<std::pair<Count, double>> gradients;
    cpu::StripArray upstream;
    while (strips.next()) {
      const FloatSpan values = strips.values();
      for (Count i = 0; i < values.size(); ++i)
        upstream[i] = std::isfinite(values[i]) ? strips.forward()[i] - values[i] : 0;
      squared += cpu::widest_strip_kernels().dot(upstream.data(), upstream.data(), values.size());
      const Count sharing = groups[strips.group()].count;
      if (!estimator.learns_step() || sharing == 0) continue;
      for (Count i = 0; i < values.size(); ++i) upstream[i] *= 2 / static_cast<float>(sharing);
      const FloatSpan terms = strips.gradients(estimator.step, upstream.data(), sharing);
      double& sum = gradients.emplace_back(strips.group(), 0).second;
      for (Count i = 0; i < values.size(); ++i) sum += std::isfinite(values[i]) ? terms[i] : 0;
    }
    return [&error, mse = squared / count, gradients = std::move(gradients)] {
      error.mse += mse;
      for (const auto& [group, sum] : gradients) error.gradients[group] += sum;
    };
  });
}

}  // namespace

std::vector<TrialError> measure_steps(const TensorView& view, const std::vector<Magnitudes>& groups,
                                      const std::vector<StepTrial>& trials, const SteSettings& settings,
                                      const Grid& grid, Execution& execution) {
  std::vector<TrialError> errors(trials.size(), {0, std::vector<double>(groups.size())});
  double count = 0;
  for (const Magnitudes& group : groups) count += static_cast<double>(group.count);
  if (std::ranges::all_of(trials,
                          [&](const StepTrial& trial) { return settings.suits_kernel(*trial.estimator); })) {
    measure_with_kernels(view, count, trials, settings, errors, execution);
    return errors;
  }
  for (std::size_t i = 0; i < trials.size(); ++i) {
    const Estimator& estimator = *trials[i].estimator;
    measure_with_formula(view, groups, count,
                         {grid, &trials[i].steps, estimator.rounding, static_cast<float>(settings.delta)},
                         estimator, errors[i], execution);
  }
  return errors;
}

}  // namespace quantscope
