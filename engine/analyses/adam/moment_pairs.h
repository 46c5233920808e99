// Finds Adam's moments in a checkpoint by PyTorch's names for them, NAME.exp_avg and NAME.exp_avg_sq.
#pragma once

#include "engine/core/tensor_source.h"

namespace quantscope {

// The two moment tensors of one parameter.
struct MomentPair {
  std::string name;
  std::size_t m;  // an index into the catalog, as is v
  std::size_t v;
};

// Returns the pairs that the include and exclude rules select. A rule may name the pair or either of its
// tensors. Throws if a selected moment has no partner, or if its partner has another shape.
std::vector<MomentPair> find_moment_pairs(const Catalog& catalog, const Rules& rules);

// Returns, for each tensor of the catalog, whether it is an optimizer's moment or the step count beside one.
std::vector<bool> mark_optimizer_state(const Catalog& catalog);

}  // namespace quantscope
