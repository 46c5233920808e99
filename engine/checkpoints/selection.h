// Applies the user's rules and a source's preset to its tensors.
#pragma once

#include "engine/core/notice.h"
#include "engine/core/tensor_source.h"

namespace quantscope {

struct SelectedTensor {
  std::size_t index = 0;  // in the catalog
  int axis = 0;           // the output axis, whose index numbers the rows
  bool kept = false;      // whether totals count it at its source precision
  bool counts = true;     // whether totals count it at all, which they do not for a buffer
};

struct Selection {
  std::vector<SelectedTensor> tensors;
  Notices notes;  // the preset in force, and rules that match nothing
};

// Optimizer state and tied copies are selected only if an include rule names them. Totals count state only if
// no weight is selected. Throws if the rules exclude every tensor, or name an axis that a tensor lacks.
Selection select_tensors(const Catalog& catalog, const Rules& rules);

// Selects only `tensor` if it is given, whatever the rules say, and otherwise applies the rules.
Selection select_one_or_by_rules(const Catalog& catalog, std::optional<std::size_t> tensor,
                                 const Rules& rules);

// Returns the axis from the user's last matching rule, or else from the preset's, or else 0.
int output_axis(const Catalog& catalog, const Rules& rules, const TensorInfo& tensor);
bool is_excluded_by_user(const Rules& rules, const TensorInfo& tensor);
// A tensor that the user includes is never excluded by a preset.
bool is_excluded_by_preset(const Catalog& catalog, const Rules& rules, const TensorInfo& tensor);

}  // namespace quantscope
