// Computes each estimator's forward value and gradients as functions of x.
#pragma once

#include "engine/core/interval.h"
#include "engine/formats/estimators.h"
#include "engine/results/figure.h"
#include "engine/results/table.h"

namespace quantscope {

// Says which estimators to evaluate, and with what upstream gradient. check() throws if a setting is invalid.
struct CurveRequest {
  Estimators estimators;
  SteSettings settings;  // the step is 1 unless it is given
  double upstream = 1;

  [[nodiscard]] float step() const { return static_cast<float>(settings.step.value_or(1)); }
  void check() const;
};

// Returns a symmetric range with round ends that covers every code and one more step.
Interval default_curve_range(const CurveRequest& options);

constexpr Count kDefaultCurvePoints = 201;
// Returns evenly spaced points, including both ends. Throws if the range is empty or `points` is out of
// range.
std::vector<double> even_points(Interval range, Count points);
// Returns a row for each estimator and each x in `points`.
Table curve_table(const CurveRequest& options, const std::vector<double>& points);
std::string curve_finding(const CurveRequest& options);

// The points of a curve, by rising x. A jump is three points at its exact x: the limit from the left, the
// value there, and the limit from the right.
using Trace = std::vector<Point>;

// The curves of each requested estimator, and the two reference derivatives.
struct CurveTraces {
  struct OfEstimator {
    Trace forward;
    Trace input_gradient;
    Trace step_gradient;
  };

  std::vector<OfEstimator> estimators;
  Trace numeric;   // the central difference
  Trace smoothed;  // the derivative under Gaussian noise
};

// Evaluates `points` evenly spaced values of x, at least two, and adds the points that jumps and peaks need.
CurveTraces trace_curves(const CurveRequest& options, Interval range, Count points);

}  // namespace quantscope
