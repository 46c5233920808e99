#pragma once

#include "engine/io/stored_tensor.h"

namespace quantscope {

// Reads and checks the header alone: every tensor returned lies within the file, apart from the others.
Shard read_safetensors(const SharedFile& shared);

}  // namespace quantscope
