// A plan as it is stored.
#pragma once

#include "engine/core/tensor_source.h"
#include "engine/quantize/recipe.h"

namespace quantscope {

// For whoever reads the file. An export needs none of it.
struct PlanTotals {
  Count budget_bytes = 0;
  Count bytes = 0;
  double cost = 0;
  double least_possible_cost = 0;
  std::string cost_basis;
};

std::string plan_text(const Catalog& catalog, const Recipe& recipe, const PlanTotals& totals);
// Throws, with the first mismatch, when it is for another model.
Recipe read_plan(const std::filesystem::path& path, const Catalog& catalog);

}  // namespace quantscope
