#pragma once

#include <memory>

#include "engine/core/tensor_source.h"
#include "engine/io/safetensors_header.h"

namespace quantscope {

struct Shard {
  std::shared_ptr<const InputFile> file;
  std::vector<StoredTensor> tensors;
};

Shard open_shard(const std::filesystem::path& path);

// The tensors of all shards, in natural order, added to `catalog`. Throws when a name appears twice.
std::unique_ptr<TensorSource> make_file_source(std::vector<Shard> shards, Catalog catalog);

}  // namespace quantscope
