#pragma once

#include "engine/io/stored_tensor.h"

namespace quantscope {

// Reads and checks only the header. Every tensor returned lies within the file, and overlaps no other.
Shard read_safetensors(const SharedFile& shared);

}  // namespace quantscope
