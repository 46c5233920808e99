// Straight-through estimators. An estimator is a formula for the gradient of x, and one for that of the step.
// Menus, help and tests loop over the registry of those that are built in.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/core/count.h"
#include "engine/formats/formula.h"
#include "engine/formats/grid.h"
#include "engine/math/ste.h"

namespace quantscope {

constexpr int kLeastBits = 2;
constexpr int kMostBits = 8;
// The runs with which estimators are compared in training, and their place in the palette.
inline constexpr const char* kFloatBaseline = "float32";
inline constexpr const char* kRoundedBaseline = "round-after";
constexpr std::size_t kBaselineColour = 7;

// The codes of b bits run from -Qn to Qp.
struct CodeRange {
  float negative;  // Qn
  float positive;  // Qp
};

CodeRange code_range(int bits);

// One end of a gate. `at` is in steps, that is, a value of x / step.
struct Bound {
  float at;
  bool passes;  // whether the gradient still passes exactly at the bound
};

// The range of inputs for which the gradient passes.
struct Gate {
  Bound low;
  Bound high;
};

// An estimator in the terms of math::Ste, whose kernels every backend has. They need the signed integer grid.
struct KernelForm {
  Gate (*gate)(CodeRange);
  math::Shaping shaping = math::Shaping::none;
  math::StepRule step_rule = math::StepRule::none;
};

struct Estimator {
  std::string name;
  Formula input;
  Formula step;
  std::string origin;                // empty for the user's own
  std::optional<KernelForm> kernel;  // It gives the same values as the formulas.
  math::Rounding rounding = math::Rounding::away;
  // Whether training also learns an offset of the grid, whose gradient is g less the gradient for x.
  bool learns_offset = false;
  std::size_t colour = 0;  // a place in the palette

  [[nodiscard]] bool learns_step() const { return !step.is_zero(); }
  // Returns what the step's gradient is multiplied by, after it is summed over the values that share the
  // step.
  [[nodiscard]] double step_factor(const Grid& grid, Count values) const {
    return step.has_factor(Symbol::k) ? grid.step_factor(values) : 1;
  }
};

using Estimators = std::vector<Estimator>;

const Estimators& estimator_registry();
// Returns the names of built-in estimators that a name selects, which for `lsq` and `ewgs` are two. There are
// none if the name is not known.
Words names_selected_by(const std::string& name);
// Looks up estimators by name, and drops repeats. An empty list selects those that have a kernel. Throws for
// an unknown name.
Estimators parse_estimators(const Words& names);
// Returns the named estimators, and after them the user's own that were not named. Each of `formulas` and
// `step_formulas` is NAME=EXPRESSION. Throws an error that names the cause if one of them is wrong.
Estimators choose_estimators(const Words& names, const Words& formulas, const Words& step_formulas);
// Throws unless the user's own estimator can have this name.
void check_formula_name(const std::string& name);

// The user's settings for a quantizer with a straight-through estimator.
struct SteSettings {
  std::int64_t bits = 3;
  double delta = 0.2;  // the strength of EWGS's gradient scaling
  std::optional<double> step;
  std::optional<double> sigma;  // the smoothing's width, in the values' units; half a step by default
  GridSpec quantizer;
  std::string per = "tensor";  // or "row": which values share a step
  bool covers_values = false;  // whether a grid of some bits starts with its last level at the absmax

  // Throws an error that names the first value that is out of range.
  void check() const;
  [[nodiscard]] Grid grid() const { return {quantizer, static_cast<int>(bits)}; }
  [[nodiscard]] bool has_row_steps() const { return per == "row"; }
  // Returns whether the backends' kernels can run the estimator under these settings.
  [[nodiscard]] bool suits_kernel(const Estimator& estimator) const {
    return estimator.kernel && quantizer.kind == GridKind::integer && !has_row_steps();
  }
  [[nodiscard]] CodeRange codes() const { return code_range(static_cast<int>(bits)); }
  // These two return the arguments for those kernels, at the given step.
  [[nodiscard]] math::Ste ste(const Estimator& estimator, float at_step) const;
  [[nodiscard]] math::Smoothing smoothing(float at_step) const;
  // Returns `step` if it is set. Otherwise returns the grid's starting step.
  [[nodiscard]] float starting_step(double mean_magnitude, float floor = kStepFloor) const;
};

}  // namespace quantscope
