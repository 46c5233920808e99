// Adam's moments in a checkpoint, by PyTorch's names: NAME.exp_avg and NAME.exp_avg_sq.
#pragma once

#include "engine/core/tensor_source.h"

namespace quantscope {

struct MomentPair {
  std::string name;
  std::size_t m;  // in the catalog
  std::size_t v;
};

// A rule may name the pair or either of its tensors. Throws when a moment that the rules keep has no partner,
// or one of another shape.
std::vector<MomentPair> find_moment_pairs(const Catalog& catalog, const Rules& rules);

// For each tensor of the catalog: whether it is a moment, or the step count beside one.
std::vector<bool> mark_optimizer_state(const Catalog& catalog);

}  // namespace quantscope
