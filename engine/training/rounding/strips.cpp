#include "engine/training/rounding/strips.h"

#include <algorithm>
#include <numeric>

#include "engine/quantize/rotation.h"

namespace quantscope {
namespace {

const cpu::StripKernels& strip_kernels() {
  return cpu::widest_strip_kernels();
}

void visit_format(const TensorView& view, const RoundingPlan& plan, Execution& execution,
                  const std::function<Execution::Merge(Strips&)>& visit) {
  Format format = *plan.grid.spec().format;
  if (const std::string obstacle = format.obstacle(view.columns()); !obstacle.empty())
    throw Error(format.spec + " cannot hold " + view.info().name + ": " + obstacle);
  std::optional<RotatedSource> rotated;
  if (format.rotation > 1) rotated.emplace(view, std::exchange(format.rotation, 1));
  const TensorView coded = rotated ? rotated->view() : view;
  const Quantizer quantizer = prepare_quantizers(coded, {{format}}, execution).front();
  std::optional<Grid> fitted;
  if (format.has_fitted_levels()) fitted = plan.grid.with_levels_of(quantizer.coding);
  const RoundingPlan own{.grid = fitted ? *fitted : plan.grid, .delta = plan.delta};
  stream_round_trip(coded, &quantizer, execution, [&](const RoundTrip& trip) {
    thread_local FormatLines lines;
    Strips strips(own, trip, quantizer, lines);
    return visit(strips);
  });
}

}  // namespace

float Steps::mean() const {
  return static_cast<float>(std::accumulate(steps.begin(), steps.end(), 0.0) /
                            static_cast<double>(steps.size()));
}

std::vector<Magnitudes> magnitudes_by(const TensorView& view, bool by_row, Execution& execution) {
  if (!by_row) return {magnitudes_of(view, execution)};
  std::vector<Magnitudes> rows(view.rows());
  const Chunking chunking(view, execution.backend());
  const Count columns = view.columns();
  execution.run_on_workers(chunking.chunks(), [&](Count chunk, WorkerQueue& worker) -> Execution::Merge {
    const Range range = chunking.range(chunk);
    const FloatSpan values = read_floats(view, range, worker, execution.stop_token());
    std::vector<Magnitudes> parts;
    for (Count first = range.begin, end = 0; first < range.end; first = end) {
      end = std::min((first / columns + 1) * columns, range.end);
      const WorkerQueue::Scope scope(worker);
      FloatSpan part = values.subspan(first - range.begin, end - first);
      FloatSpan none;
      keep_finite(part, none, worker);
      parts.push_back(magnitudes_of(part));
    }
    execution.advance(range.size());
    return [row = &rows[range.begin / columns], parts = std::move(parts)] {
      for (std::size_t i = 0; i < parts.size(); ++i) row[i] += parts[i];
    };
  });
  return rows;
}

Steps starting_steps(const TensorView& view, const SteSettings& settings, const Grid& grid,
                     Execution& execution) {
  Steps start{settings.has_row_steps() ? view.columns() : view.size()};
  if (settings.step) {
    start.steps.assign(view.size() / start.length, static_cast<float>(*settings.step));
    return start;
  }
  for (const Magnitudes& magnitudes : magnitudes_by(view, settings.has_row_steps(), execution))
    start.steps.push_back(settings.covers_values && grid.spec().takes_bits()
                              ? std::max(magnitudes.largest / grid.highest(), kStepFloor)
                              : grid.starting_step(magnitudes.mean()));
  return start;
}

Strips::Strips(const RoundingPlan& plan, FloatSpan values, Count first)
    : plan_(plan), values_(values), first_(first), positions_{first, first} {}

Strips::Strips(const RoundingPlan& plan, const RoundTrip& trip, const Quantizer& quantizer,
               FormatLines& lines)
    : Strips(plan, trip.original, trip.first) {
  trip_ = &trip;
  quantizer_ = &quantizer;
  lines_ = &lines;
  lines.read_levels(trip, quantizer, plan.grid);
}

bool Strips::next() {
  const Count begin = positions_.end;
  positions_ = {begin, std::min(begin + cpu::kStripValues, all_positions().end)};
  if (positions_.empty()) return false;
  has_lines_ = false;
  if (trip_ != nullptr) {
    std::copy_n(&trip_->restored[begin - first_], positions_.size(), strip_.forward.begin());
    std::copy_n(&lines_->levels[begin - first_], positions_.size(), strip_.q.begin());
    return true;
  }
  const Steps& steps = *plan_.steps;
  const Count own = group();
  positions_.end = std::min(positions_.end, (own + 1) * steps.length);
  std::ranges::copy(values(), strip_.x.begin());
  round_to_steps(steps.steps[own], steps.offsets.empty() ? 0 : steps.offsets[own]);
  return true;
}

void Strips::round_to_steps(float step, float offset) {
  const Grid& grid = plan_.grid;
  const Count count = positions_.size();
  cpu::StripRounding how{grid.lowest(), grid.highest(), step,
                         offset,        plan_.ties,     grid.kind() == GridKind::binary};
  if (grid.kind() == GridKind::stochastic && plan_.draws) {
    std::ranges::transform(
        random_shares(*plan_.draws, {plan_.first_draw + positions_.begin, plan_.first_draw + positions_.end}),
        scratch_.begin(), [](double share) { return static_cast<float>(share); });
    how.draws = &scratch_;
  }
  strip_kernels().round(how, count, strip_);
  for (Count i = 0; !grid.is_whole() && !how.takes_signs && i < count; ++i) {
    strip_.q[i] = grid.nearest_level(strip_.u[i]);
    strip_.forward[i] = math::saturate(strip_.q[i] * step + offset);
  }
}

void Strips::take_values_as_steps() {
  const float step = plan_.steps->steps[group()];
  std::ranges::copy(values(), strip_.x.begin());
  round_to_steps(1, 0);
  for (Count i = 0; i < positions_.size(); ++i) {
    strip_.x[i] = math::saturate(strip_.u[i] * step);
    strip_.forward[i] = math::saturate(strip_.q[i] * step);
  }
}

void Strips::find_lines() {
  if (trip_ == nullptr || std::exchange(has_lines_, true)) return;
  if (!std::exchange(has_fitted_lines_, true)) lines_->fit(*trip_, *quantizer_);
  const Count first = positions_.begin - first_;
  const float lowest = plan_.grid.lowest();
  const float highest = plan_.grid.highest();
  for (Count i = 0; i < positions_.size(); ++i) {
    signs_[i] = std::copysign(1.0F, lines_->steps[first + i]);
    steps_[i] = std::abs(lines_->steps[first + i]);
    strip_.x[i] = (values_[first + i] - lines_->offsets[first + i]) * signs_[i];
    const float u = math::saturate(strip_.x[i] / steps_[i]);
    // A block's largest value lies on the last level, whichever way the division rounds.
    const float last = u < 0 ? lowest : highest;
    strip_.u[i] = std::abs(u - last) <= 1e-6F * std::abs(last) ? last : u;
  }
}

FloatSpan Strips::in_steps() {
  find_lines();
  return part(strip_.u);
}

FloatSpan Strips::ranks() {
  const Grid& grid = plan_.grid;
  if (trip_ == nullptr || (quantizer_->coding.gguf == nullptr && !grid.spec().format->has_fitted_levels()))
    return levels();
  find_lines();
  const auto rank_of = [&](float level) {
    return std::ranges::lower_bound(grid.levels(), level) - grid.levels().begin();
  };
  const std::ptrdiff_t middle =
      quantizer_->coding.gguf != nullptr ? rank_of(0) : std::ssize(grid.levels()) / 2;
  for (Count i = 0; i < positions_.size(); ++i)
    out_[i] =
        (grid.is_whole() ? strip_.q[i] : static_cast<float>(rank_of(strip_.q[i]) - middle)) * signs_[i] +
        0.0F;
  return part(out_);
}

void Strips::evaluate(const Formula& formula, const float* upstream, float factor) {
  const Grid& grid = plan_.grid;
  const Count count = positions_.size();
  const bool mirrors = trip_ != nullptr && !formula.is_only(Symbol::g);
  if (mirrors) find_lines();
  if (upstream != nullptr) std::copy_n(upstream, count, upstream_.begin());
  for (Count i = 0; mirrors && i < count; ++i)
    upstream_[i] = (upstream != nullptr ? upstream_[i] : 1) * signs_[i];
  const bool has_uneven_gaps = formula.uses(Symbol::gap) && !grid.is_whole() && grid.levels().size() > 2;
  for (Count i = 0; has_uneven_gaps && i < count; ++i) scratch_[i] = grid.gap_at(strip_.u[i]);
  const cpu::Operands operands = {
      {{upstream != nullptr || mirrors ? &upstream_ : nullptr, 1},
       {&strip_.x},
       trip_ != nullptr ? cpu::Operand{&steps_} : cpu::Operand{nullptr, plan_.steps->steps[group()]},
       {&strip_.u},
       {&strip_.q},
       {nullptr, grid.lowest()},
       {nullptr, grid.highest()},
       {has_uneven_gaps ? &scratch_ : nullptr, grid.gap_at(0)},
       {nullptr, plan_.delta},
       {nullptr, factor}}};
  strip_kernels().evaluate(formula, operands, count, out_);
  for (Count i = 0; mirrors && i < count; ++i) out_[i] *= signs_[i];
}

FloatSpan Strips::gradients(const Formula& formula, const float* upstream, Count sharing) {
  const bool needs_factor = sharing > 0 && formula.uses(Symbol::k) && !formula.has_factor(Symbol::k);
  evaluate(formula, upstream, needs_factor ? static_cast<float>(plan_.grid.step_factor(sharing)) : 1);
  return part(out_);
}

double Strips::step_gradient(const Formula& formula, const float* upstream, Count sharing) {
  // The kernels of the built-in estimators multiply by g in doubles, so a formula does too where it can.
  if (formula.has_factor(Symbol::g))
    return strip_kernels().dot(upstream, gradients(formula, nullptr, sharing).data(), positions_.size());
  const FloatSpan terms = gradients(formula, upstream, sharing);
  return std::accumulate(terms.begin(), terms.end(), 0.0);
}

FloatSpan Strips::smoothed_slopes(std::optional<double> sigma) {
  find_lines();
  if (plan_.grid.is_dense()) {
    out_.fill(0);
    return part(out_);
  }
  const std::vector<float>& levels = plan_.grid.levels();
  const double mean_gap = (double{levels.back()} - levels.front()) / static_cast<double>(levels.size() - 1);
  for (Count i = 0; i < positions_.size(); ++i) {
    const double step = trip_ != nullptr ? steps_[i] : plan_.steps->steps[group()];
    scratch_[i] = static_cast<float>(std::clamp(sigma ? step / *sigma : 2 / mean_gap, 1e-30, 1e30));
  }
  strip_kernels().smooth(levels, strip_.u, scratch_, positions_.size(), out_);
  return part(out_);
}

void visit_strips(const TensorView& view, const RoundingPlan& plan, Execution& execution,
                  const std::function<Execution::Merge(Strips&)>& visit) {
  if (plan.steps == nullptr) return visit_format(view, plan, execution, visit);
  const Chunking chunking(view, execution.backend());
  execution.run_on_workers(chunking.chunks(), [&](Count chunk, WorkerQueue& worker) {
    const Range range = chunking.range(chunk);
    Strips strips(plan, read_floats(view, range, worker, execution.stop_token()), range.begin);
    execution.advance(range.size());
    return visit(strips);
  });
}

}  // namespace quantscope
