// The storages that PyTorch keeps outside a pickle, and the types of their values.
#pragma once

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
  StoredType type;             // its size is 0 if it is unknown
  Count first = 0;             // the offset in values of a view of a storage, which only old files have
  std::string quantized_type;  // the type of its codes if they are narrower than a byte, such as u4
};

// Decodes a value of the kind `persistent`.
StorageReference storage_reference(const Pickle& pickle, const Pickle::Value& persistent);

// Looks up the name of a storage class or of a dtype.
StoredType torch_type(const std::string& global);

// A pickle that PyTorch wrote, with what its tensors refer to.
struct TorchPickle {
  SharedFile file;
  const Pickle& objects;
  RangeReader bytes;  // those that the pickle was read from
  bool is_big_endian = false;
  // It must throw if there is no such storage.
  std::function<const TorchStorage&(const std::string& key)> storage_of;
};

}  // namespace quantscope
