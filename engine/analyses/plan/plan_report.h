// A plan as a table, in words, and as a file.
#pragma once

#include "engine/analyses/plan/planner.h"
#include "engine/core/notice.h"

namespace quantscope {

// "predicted KL divergence"
std::string cost_name(CostBasis basis);

Table plan_table(const Plan& plan);
std::string plan_finding(const Plan& plan);
// What the costs rest on, and then the plan's own notes.
Notices plan_notes(const Plan& plan);
std::string plan_text(const Plan& plan);

}  // namespace quantscope
