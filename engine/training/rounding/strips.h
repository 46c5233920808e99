// Rounds a tensor to any grid, a strip at a time, and applies formulas to what it finds. It runs on the
// processor.
#pragma once

#include "engine/backends/cpu/strip_kernels.h"
#include "engine/checkpoints/synthetic/distributions.h"
#include "engine/formats/estimators.h"
#include "engine/quantize/finite_values.h"
#include "engine/training/rounding/format_lines.h"

namespace quantscope {

// The steps of a tensor, of which each is shared by `length` consecutive values.
struct Steps {
  Count length = 1;
  std::vector<float> steps;
  std::vector<float> offsets;  // empty if the grid has none

  [[nodiscard]] float mean() const;
};

// Returns the magnitudes of the finite values in each row, or without `by_row` those of the whole view.
std::vector<Magnitudes> magnitudes_by(const TensorView& view, bool by_row, Execution& execution);
// Returns the steps with which the settings start a view.
Steps starting_steps(const TensorView& view, const SteSettings& settings, const Grid& grid,
                     Execution& execution);

// How a tensor is rounded.
struct RoundingPlan {
  const Grid& grid;
  // Without them, a grid that is a format chooses its own scales. With them, it only lends its levels.
  const Steps* steps = nullptr;
  math::Rounding ties = math::Rounding::away;
  float delta = 0;
  // A stochastic grid draws from this stream, from `first_draw` on. Without one, it takes the nearest level.
  std::optional<RandomKey> draws;
  Count first_draw = 0;
};

// A cursor over some consecutive values. No strip reaches across two of the plan's steps. The values that the
// members return are valid until the next call of any member.
class Strips {
 public:
  // `values` lie at the position `first` of their tensor. The plan must have steps.
  Strips(const RoundingPlan& plan, FloatSpan values, Count first = 0);
  Strips(const RoundingPlan& plan, const RoundTrip& trip, const Quantizer& quantizer, FormatLines& lines);

  // Moves to the first strip, or to the next. Returns false when there is none left.
  bool next();

  // The positions of all its values, and of those in the strip.
  [[nodiscard]] Range all_positions() const { return {first_, first_ + values_.size()}; }
  [[nodiscard]] Range positions() const { return positions_; }
  // Returns the index of the strip's step among the plan's.
  [[nodiscard]] Count group() const {
    return plan_.steps != nullptr ? positions_.begin / plan_.steps->length : 0;
  }
  [[nodiscard]] const Grid& grid() const { return plan_.grid; }
  // These are as they were given, and the rest are undefined where they are not finite.
  [[nodiscard]] FloatSpan values() const {
    return values_.subspan(positions_.begin - first_, positions_.size());
  }
  [[nodiscard]] FloatSpan forward() const { return part(strip_.forward); }
  [[nodiscard]] FloatSpan levels() const { return part(strip_.q); }
  FloatSpan in_steps();
  // Returns numbers that rise when a value moves up a level, and otherwise stay. The levels themselves do
  // not, if a format fits them anew or lets a scale change its sign.
  FloatSpan ranks();

  // Returns the formula's result for each value. `upstream` is null for ones. A step's formula needs the
  // number of values that share the step, and its result leaves out Estimator::step_factor().
  FloatSpan gradients(const Formula& formula, const float* upstream, Count sharing = 0);
  // Returns the sum of those results.
  double step_gradient(const Formula& formula, const float* upstream, Count sharing);
  // Returns the slope of the staircase under Gaussian noise. Its deviation is `sigma`, or half the mean gap.
  // It is zero for a dense grid.
  FloatSpan smoothed_slopes(std::optional<double> sigma);

  // Rounds the strip again as if its values were u, so that a curve can be traced exactly at a jump.
  void take_values_as_steps();

 private:
  [[nodiscard]] FloatSpan part(const cpu::StripArray& array) const {
    return {array.data(), positions_.size()};
  }
  void round_to_steps(float step, float offset);
  void find_lines();
  void evaluate(const Formula& formula, const float* upstream, float factor);

  const RoundingPlan& plan_;
  FloatSpan values_;
  Count first_;
  Range positions_;
  const RoundTrip* trip_ = nullptr;
  const Quantizer* quantizer_ = nullptr;
  FormatLines* lines_ = nullptr;
  bool has_fitted_lines_ = false;
  bool has_lines_ = false;  // for this strip
  cpu::RoundedStrip strip_{};
  // Where a format's step is negative, formulas see the mirror image, and `signs_` is -1.
  cpu::StripArray steps_{}, signs_{}, upstream_{}, scratch_{}, out_{};
};

// Calls `visit` in parallel on parts of the view, and runs the merges that it returns in order. If a format
// rotates, the values are the rotated ones.
void visit_strips(const TensorView& view, const RoundingPlan& plan, Execution& execution,
                  const std::function<Execution::Merge(Strips&)>& visit);

}  // namespace quantscope
