// Finds the tensors among the objects of a pickle that PyTorch wrote.
#pragma once

#include <map>

#include "engine/io/torch/pickle.h"

namespace quantscope {

// The bytes that one or more tensors are views of.
struct TorchStorage {
  RangeReader bytes;
  Count size = 0;
};

// A storage as the pickle refers to it.
struct StorageReference {
  std::string key;
  StoredType type;  // its size is 0 if it is unknown
  Count first = 0;  // the offset in values of a view of a storage, which only old files have
};

// Decodes a value of the kind `persistent`.
StorageReference storage_reference(const Pickle& pickle, const Pickle::Value& persistent);

// Names each tensor by the keys that lead to it, joined with dots. `storage_of` must throw if there is no
// such storage.
Shard collect_torch_tensors(const SharedFile& file, const Pickle& pickle, bool is_big_endian,
                            const std::function<const TorchStorage&(const std::string& key)>& storage_of);

}  // namespace quantscope
