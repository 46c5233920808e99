#pragma once

#include <vector>

#include "engine/core/notice.h"
#include "engine/core/tensor_source.h"

namespace quantscope {

inline constexpr const char* kTieExperts = "@experts";
inline constexpr const char* kTieEmbeddings = "@embeddings";

// Sorts the tensors into those that must share a format, by their places in the list. A tie is globs with
// commas between them, or one of the two words above. The slices of a stack are always tied, and so are
// embeddings that the model's config ties.
std::vector<std::vector<std::size_t>> tie_groups(const Catalog& catalog,
                                                 const std::vector<const TensorInfo*>& tensors,
                                                 const std::vector<std::string>& ties, Notices& notes);

}  // namespace quantscope
