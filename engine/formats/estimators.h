// Every straight-through estimator by name. An estimator is data: where it passes the gradient, how it
// shapes it, and what it gives the step. Menus, help and tests loop over the registry.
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

// In steps.
struct Bound {
  float at;
  bool passes;  // at the bound itself
};

struct Gate {
  Bound low;
  Bound high;
};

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
  // What the step's gradient, summed over a tensor, is multiplied by.
  [[nodiscard]] double step_factor(Count elements, int bits) const;
};

using Estimators = std::vector<const Estimator*>;

const std::vector<Estimator>& estimator_registry();
// `lsq` and `ewgs` stand for both of their forms, and no names for all. None comes twice.
Estimators parse_estimators(const std::vector<std::string>& names);
std::size_t place_in_registry(const Estimator& estimator);

// What users set. check() throws, naming the value that is out of range.
struct SteSettings {
  std::int64_t bits = 3;
  double delta = 0.2;
  std::optional<double> step;
  std::optional<double> sigma;  // half a step, by default

  void check() const;
  [[nodiscard]] CodeRange codes() const { return code_range(static_cast<int>(bits)); }
  [[nodiscard]] math::Ste ste(const Estimator& estimator, float at_step) const;
  [[nodiscard]] math::Smoothing smoothing(float at_step) const;
  // The given step, or else 2 mean|x| / sqrt(Qp), above the floor.
  [[nodiscard]] float starting_step(double mean_magnitude, float floor = kStepFloor) const;
};

}  // namespace quantscope
