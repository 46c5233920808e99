#pragma once

#include "engine/io/stored_tensor.h"

namespace quantscope {

// torchao describes each quantized weight in the metadata, under the weight's name, by JSON with this member.
inline constexpr const char* kTorchaoArraysKey = "_tensor_data_names";

// Reads and checks only the header. Every tensor returned lies within the file, and overlaps no other.
Shard read_safetensors(const SharedFile& shared);

}  // namespace quantscope
