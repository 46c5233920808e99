// A plan as it is stored: what becomes of each tensor of one model.
#pragma once

#include <memory>

#include "engine/core/tensor_source.h"
#include "engine/formats/format.h"

namespace quantscope {

inline constexpr const char* kKeepWord = "keep";
inline constexpr const char* kIgnoreWord = "ignore";

struct Treatment {
  std::shared_ptr<const Format> format;  // without one, it stays as it is
  int axis = 0;
  bool is_ignored = false;  // then it counts in no total

  // The format's spec, keep or ignore.
  [[nodiscard]] std::string text() const;
};

// One for each tensor of a catalog, in its order.
using Assignment = std::vector<Treatment>;

// For whoever reads the file. An export needs none of it.
struct PlanTotals {
  Count budget_bytes = 0;
  Count bytes = 0;
  double cost = 0;
  double least_possible_cost = 0;
  std::string cost_basis;
};

std::string plan_text(const Catalog& catalog, const Assignment& assignment, const PlanTotals& totals);
// Throws, with the first mismatch, when it is for another model.
Assignment read_plan(const std::filesystem::path& path, const Catalog& catalog);

}  // namespace quantscope
