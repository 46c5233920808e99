// Makes a tensor source from files that have been read, and decodes their layouts on the way.
#pragma once

#include <memory>

#include "engine/checkpoints/model_json.h"
#include "engine/core/tensor_source.h"
#include "engine/io/file_kind.h"
#include "engine/io/stored_tensor.h"

namespace quantscope {

// A RangeReader of values in memory. If no layout replaces it, the source works on those values in place.
struct ResidentReader {
  const void* data;
  Count value_size;

  void operator()(Range values, void* out) const;
};

// Decodes the layouts of LayoutScope::file in one file of this kind.
Shard decode_shard(Shard shard, FileKind kind);

// Joins shards that have been through decode_shard(), decodes the layouts of LayoutScope::model, and adds the
// tensors to `catalog` in natural order. Throws if a name appears twice.
std::unique_ptr<TensorSource> make_file_source(std::vector<Shard> shards, Catalog catalog,
                                               const ModelConfig& config = {});

}  // namespace quantscope
