// Turns a plan into a table, a finding and the text of a plan file.
#pragma once

#include "engine/analyses/plan/planner.h"
#include "engine/core/notice.h"

namespace quantscope {

// Returns the cost's name in prose, such as "predicted KL divergence".
std::string cost_name(CostBasis basis);

Table plan_table(const Plan& plan);
std::string plan_finding(const Plan& plan);
// Returns notes on what the costs rest on, followed by the plan's own notes.
Notices plan_notes(const Plan& plan);
Notices plan_warnings(const Plan& plan);
// One of those, for a plan that has ignored bytes.
Notice ignored_bytes_warning(const Plan& plan);
// Returns the JSON of the plan's file.
std::string plan_text(const Plan& plan);

}  // namespace quantscope
