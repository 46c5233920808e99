#pragma once

#include <memory>

#include "engine/core/tensor_source.h"
#include "engine/io/stored_tensor.h"

namespace quantscope {

// The tensors of all shards, with their companions understood, in natural order, added to `catalog`.
// `fp8_block` is from the model's config, or empty. Throws when a name appears twice.
std::unique_ptr<TensorSource> make_file_source(std::vector<Shard> shards, Catalog catalog,
                                               const Shape& fp8_block = {});

}  // namespace quantscope
