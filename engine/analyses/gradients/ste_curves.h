// What each estimator hands back, as a function of x.
#pragma once

#include "engine/core/interval.h"
#include "engine/formats/estimators.h"
#include "engine/results/figure.h"
#include "engine/results/table.h"

namespace quantscope {

struct CurveRequest {
  Estimators estimators;
  SteSettings settings;  // the step is 1 unless it is given
  double upstream = 1;

  [[nodiscard]] float step() const { return static_cast<float>(settings.step.value_or(1)); }
  void check() const;
};

// A round range that holds every code and a step more.
Interval default_curve_range(const CurveRequest& options);

constexpr Count kDefaultCurvePoints = 201;
// Both ends included. Throws when the range is empty.
std::vector<double> even_points(Interval range, Count points);
Table curve_table(const CurveRequest& options, const std::vector<double>& points);
std::string curve_finding(const CurveRequest& options);

// By rising x. A jump is three points at its exact x: the limit from the left, the value there, and the limit
// from the right.
using Trace = std::vector<Point>;

struct CurveTraces {
  struct OfEstimator {
    Trace forward;
    Trace input_gradient;
    Trace step_gradient;
  };

  std::vector<OfEstimator> estimators;
  Trace numeric;
  Trace smoothed;
};

CurveTraces trace_curves(const CurveRequest& options, Interval range, Count points);

}  // namespace quantscope
