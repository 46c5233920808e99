// Our own packed export: safetensors that holds codes and scales, and says in its metadata what they stand
// for.
#pragma once

#include "engine/io/stored_tensor.h"

namespace quantscope {

inline constexpr const char* kCodesSuffix = ":codes";
inline constexpr const char* kScalesSuffix = ":scales";
inline constexpr const char* kConstantsSuffix = ":constants";

struct PackedEntry {
  std::string name;
  Shape shape;
  int axis = 0;
  std::string format;  // its canonical spec
  DType dtype = DType::f32;
};

// `slices` are the tensors, packed or not, that are named NAME.N after their place in a stack of experts.
Metadata packed_metadata(const std::vector<PackedEntry>& entries, const std::vector<std::string>& slices);

// If it is a packed export, its parts become the tensors that they stand for.
Shard with_packed_restored(Shard shard);

}  // namespace quantscope
