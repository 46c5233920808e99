// Finds the two moments of each parameter among a checkpoint's optimizer state.
#pragma once

#include <optional>

#include "engine/core/tensor_source.h"

namespace quantscope {

// The two moment tensors of one parameter.
struct MomentPair {
  std::string name;  // the parameter's if that is known, and otherwise what the tensors' names share
  std::optional<std::size_t> m;  // an index into the catalog, as is v; Adafactor keeps no m
  std::size_t v;
};

// Returns the pairs that the include and exclude rules select. A rule may name the pair or either of its
// tensors. Throws if a selected moment of Adam has no partner, or if its partner has another shape.
std::vector<MomentPair> find_moment_pairs(const Catalog& catalog, const Rules& rules);

}  // namespace quantscope
