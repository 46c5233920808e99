// The figures of the straight-through estimators.
#pragma once

#include "engine/analyses/gradients/ste_curves.h"
#include "engine/analyses/gradients/ste_probe.h"
#include "engine/analyses/gradients/step_learning.h"
#include "engine/results/figure.h"

namespace quantscope {

// What the curves show besides the estimators.
struct CurveView {
  Interval axis;  // The range of the horizontal axis, which may be wider than the part that is traced.
  bool has_smoothed = true;
  bool has_difference = false;
  std::optional<Series> backdrop;  // A histogram of a tensor's values.
};

// The forward pass, the gradient for x and the gradient for the step, traced over this range.
std::vector<Figure> curve_figures(const CurveRequest& request, Interval range, const CurveView& view);
// One for each metric, named after its column.
std::vector<Figure> probe_figures(const ProbeResult& probe);
// The error against the step and the step's path, for the largest tensor.
std::vector<Figure> learning_figures(const LearningResult& learning);

}  // namespace quantscope
