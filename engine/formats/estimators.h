// The registry of straight-through estimators. An estimator says where the gradient passes the quantizer, how
// it is scaled, and what gradient the step receives. Menus, help and tests loop over the registry.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/core/count.h"
#include "engine/math/ste.h"

namespace quantscope {

constexpr int kLeastBits = 2;
constexpr int kMostBits = 8;
constexpr float kStepFloor = 1e-8F;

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

// The two formulas and the origin are text for the user. The members after them define the estimator.
struct Estimator {
  std::string name;
  std::string input_formula;
  std::string step_formula;
  std::string origin;
  Gate (*gate)(CodeRange);
  math::Shaping shaping = math::Shaping::none;
  math::StepRule step_rule = math::StepRule::none;
  math::Rounding rounding = math::Rounding::away;
  bool scales_step_gradient = false;

  [[nodiscard]] bool learns_step() const { return step_rule != math::StepRule::none; }
  // Returns the factor by which the step's gradient is multiplied, after it is summed over a tensor.
  [[nodiscard]] double step_factor(Count elements, int bits) const;
};

using Estimators = std::vector<const Estimator*>;

const std::vector<Estimator>& estimator_registry();
// Looks up estimators by name, and drops repeats. `lsq` and `ewgs` each select both of their forms, and an
// empty list selects all. Throws for an unknown name.
Estimators parse_estimators(const std::vector<std::string>& names);
// The estimator must be an element of the registry, and not a copy.
std::size_t place_in_registry(const Estimator& estimator);

// The user's settings for a quantizer with a straight-through estimator.
struct SteSettings {
  std::int64_t bits = 3;
  double delta = 0.2;  // the strength of EWGS's gradient scaling
  std::optional<double> step;
  std::optional<double> sigma;  // the smoothing's width, in the values' units; half a step by default

  // Throws an error that names the first value that is out of range.
  void check() const;
  [[nodiscard]] CodeRange codes() const { return code_range(static_cast<int>(bits)); }
  // These two return the arguments for the kernels, at the given step.
  [[nodiscard]] math::Ste ste(const Estimator& estimator, float at_step) const;
  [[nodiscard]] math::Smoothing smoothing(float at_step) const;
  // Returns `step` if it is set. Otherwise returns 2 mean|x| / sqrt(Qp), but at least `floor`.
  [[nodiscard]] float starting_step(double mean_magnitude, float floor = kStepFloor) const;
};

}  // namespace quantscope
