// The tensors among the objects of a pickle that PyTorch wrote.
#pragma once

#include <map>

#include "engine/io/torch/pickle.h"

namespace quantscope {

struct TorchStorage {
  RangeReader bytes;
  Count size = 0;
};

// A storage as the pickle refers to it.
struct StorageReference {
  std::string key;
  StoredType type;  // it has no size where that is not known
  Count first = 0;  // old files have views of storages
};

StorageReference storage_reference(const Pickle& pickle, const Pickle::Value& persistent);

// Nested keys are joined with dots. `storage_of` throws when there is no such storage.
Shard collect_torch_tensors(const SharedFile& file, const Pickle& pickle, bool is_big_endian,
                            const std::function<const TorchStorage&(const std::string& key)>& storage_of);

}  // namespace quantscope
