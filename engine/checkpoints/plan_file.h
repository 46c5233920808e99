// Writes and reads a recipe as a plan file, which is JSON.
#pragma once

#include "engine/core/tensor_source.h"
#include "engine/quantize/recipe.h"

namespace quantscope {

// These figures are stored for people who read the file. They are not read back.
struct PlanTotals {
  Count budget_bytes = 0;
  Count bytes = 0;
  double cost = 0;
  double least_possible_cost = 0;
  std::string cost_basis;
};

std::string plan_text(const Catalog& catalog, const Recipe& recipe, const PlanTotals& totals);
// A plan for a Hugging Face checkpoint also fits its GGUF file, and the other way round. A tensor that is not
// a parameter is ignored unless it is listed. Throws an error that names the first mismatch if the plan is
// for another model.
Recipe read_plan(const std::filesystem::path& path, const Catalog& catalog);

}  // namespace quantscope
