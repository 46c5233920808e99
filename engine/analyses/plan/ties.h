// Finds the tensors that must share a format in a plan.
#pragma once

#include <vector>

#include "engine/core/notice.h"
#include "engine/core/tensor_source.h"

namespace quantscope {

inline constexpr const char* kTieExperts = "@experts";
inline constexpr const char* kTieEmbeddings = "@embeddings";

// Returns groups of indices into `tensors`, with every tensor in exactly one group. A tie is a list of globs
// separated by commas, or one of the two words above. The slices of a stack are always tied, and so are
// embeddings that the model's config ties. `fused` lists more groups, by their places in the catalog.
std::vector<std::vector<std::size_t>> tie_groups(const Catalog& catalog,
                                                 const std::vector<const TensorInfo*>& tensors,
                                                 const std::vector<std::string>& ties,
                                                 const std::vector<std::vector<std::size_t>>& fused,
                                                 Notices& notes);

}  // namespace quantscope
