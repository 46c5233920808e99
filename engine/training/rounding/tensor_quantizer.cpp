#include "engine/training/rounding/tensor_quantizer.h"

#include <algorithm>

#include "engine/quantize/rotation.h"

namespace quantscope {

FakeQuantizer::StepSource FakeQuantizer::step_source() const {
  const GridKind kind = settings.quantizer.kind;
  if (kind == GridKind::format) return StepSource::format;
  if (policy == StepPolicy::fixed) return StepSource::start;
  if (policy == StepPolicy::learned) return StepSource::lsq_gradient;
  if (policy == StepPolicy::tracked) return StepSource::values;
  if (estimator.learns_step()) return StepSource::own_gradient;
  // BitNet takes the mean magnitude anew in every forward pass.
  return (kind == GridKind::binary || kind == GridKind::ternary) && !settings.step ? StepSource::values
                                                                                   : StepSource::start;
}

const Estimator* FakeQuantizer::step_teacher() const {
  static const Estimator lsq = parse_estimators({"lsq-paper"}).front();
  const StepSource source = step_source();
  return source == StepSource::own_gradient   ? &estimator
         : source == StepSource::lsq_gradient ? &lsq
                                              : nullptr;
}

void TensorQuantizer::visit(FloatSpan values, std::optional<Count> update, const Observer& observer) const {
  const FakeQuantizer& definition = context_.definition;
  const MemorySource source(values.data(), values.size_bytes(), DType::f32,
                            {values.size() / columns_, columns_}, name_);
  visit_strips({source, 0},
               {.grid = context_.grid,
                .steps = steps_.steps.empty() ? nullptr : &steps_,
                .ties = definition.estimator.rounding,
                .delta = static_cast<float>(definition.settings.delta),
                .draws = update ? std::optional(RandomKey{context_.seed, stream_}) : std::nullopt,
                .first_draw = update.value_or(0) * values.size()},
               context_.execution, observer);
}

bool TensorQuantizer::has_collapsed_step() const {
  return context_.definition.step_teacher() != nullptr && std::ranges::min(steps_.steps) <= kStepFloor;
}

void TensorQuantizer::rotate(std::span<float> values) const {
  const std::optional<Format>& format = context_.grid.spec().format;
  if (format && format->rotation > 1) rotate_runs(values, format->rotation);
}

void TensorQuantizer::forward(FloatSpan values, float* out, std::optional<Count> update,
                              const std::function<void(Strips&)>& on_strip) {
  const FakeQuantizer& definition = context_.definition;
  const FakeQuantizer::StepSource source = definition.step_source();
  if ((source == FakeQuantizer::StepSource::values && !has_given_steps_) ||
      (steps_.steps.empty() && source != FakeQuantizer::StepSource::format)) {
    const MemorySource tensor(values.data(), values.size_bytes(), DType::f32,
                              {values.size() / columns_, columns_});
    steps_ = starting_steps({tensor, 0}, definition.settings, context_.grid, context_.execution);
    if (definition.learns_offset()) steps_.offsets.resize(steps_.steps.size());
  }
  // Inputs come in batches of different sizes, all of which share one step.
  if (!definition.settings.has_row_steps()) steps_.length = values.size();
  visit(values, update, [&](Strips& strips) {
    while (strips.next()) {
      std::ranges::copy(strips.forward(), out + strips.positions().begin);
      if (on_strip) on_strip(strips);
    }
    return Execution::Merge();
  });
  rotate({out, values.size()});
}

void TensorQuantizer::backward(FloatSpan values, float* gradient, Count update) {
  struct Sums {
    Count group;
    double step = 0;
    double offset = 0;
  };
  const Formula& formula = context_.definition.estimator.input;
  const Estimator* teacher = context_.definition.step_teacher();
  const bool needs_sums = teacher != nullptr || !steps_.offsets.empty();
  if (!needs_sums && formula.is_only(Symbol::g)) return;
  step_gradients_.assign(steps_.steps.size(), 0);
  offset_gradients_.assign(steps_.offsets.size(), 0);
  rotate({gradient, values.size()});
  visit(values, update, [&](Strips& strips) -> Execution::Merge {
    std::vector<Sums> sums;
    while (strips.next()) {
      float* own = gradient + strips.positions().begin;
      if (sums.empty() || sums.back().group != strips.group()) sums.push_back({strips.group()});
      if (teacher != nullptr) sums.back().step += strips.step_gradient(teacher->step, own, steps_.length);
      const FloatSpan passed = strips.gradients(formula, own);
      for (Count i = 0; !steps_.offsets.empty() && i < passed.size(); ++i)
        sums.back().offset += own[i] - passed[i];
      std::ranges::copy(passed, own);
    }
    if (!needs_sums) return {};
    return [this, sums = std::move(sums)] {
      for (const Sums& part : sums) {
        step_gradients_[part.group] += part.step;
        if (!offset_gradients_.empty()) offset_gradients_[part.group] += part.offset;
      }
    };
  });
  rotate({gradient, values.size()});
}

void TensorQuantizer::learn(math::AdamStep adam) {
  adam.rate *= static_cast<float>(context_.definition.step_pace);
  const Estimator* teacher = context_.definition.step_teacher();
  if (teacher == nullptr) return;
  const double factor = teacher->step_factor(context_.grid, steps_.length);
  const auto descend = [&](std::vector<float>& values, const std::vector<double>& sums,
                           std::optional<OptimizerState>& moments) {
    if (!moments) moments.emplace(baseline_optimizer(), values.size(), context_.execution, context_.worker);
    std::vector<float> gradients(sums.size());
    // An infinite gradient must end the run, so it becomes NaN and not the largest float.
    std::ranges::transform(sums, gradients.begin(), [&](double sum) {
      return std::isfinite(sum) ? static_cast<float>(std::clamp<double>(sum * factor, -FLT_MAX, FLT_MAX))
                                : NAN;
    });
    moments->step_on_host(adam, values, gradients.data());
  };
  descend(steps_.steps, step_gradients_, step_moments_);
  for (float& step : steps_.steps) step = std::max(step, kStepFloor);
  if (!steps_.offsets.empty()) descend(steps_.offsets, offset_gradients_, offset_moments_);
}

}  // namespace quantscope
