// A plan as a table, in words, and as a file.
#pragma once

#include "engine/analyses/planner.h"

namespace quantscope {

// "predicted KL divergence"
std::string cost_name(CostBasis basis);

Table plan_table(const Plan& plan);
std::string plan_finding(const Plan& plan);
// What the costs rest on, and then the plan's own notes.
std::vector<std::string> plan_notes(const Plan& plan);
std::string plan_text(const Plan& plan);

}  // namespace quantscope
