// The figures of a plan.
#pragma once

#include "engine/analyses/plan/planner.h"
#include "engine/results/figure.h"

namespace quantscope {

// Returns "plan-curve", in which a point's key is its size in bytes, and for a model with layers "plan-map".
// Formats that an earlier map has too keep their colours.
std::vector<Figure> plan_figures(const Planner& planner, const std::shared_ptr<const Plan>& plan,
                                 const HeatMap* earlier = nullptr);

}  // namespace quantscope
