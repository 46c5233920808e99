// From a file to the reader for its kind.
#pragma once

#include "engine/io/file_kind.h"
#include "engine/io/stored_tensor.h"

namespace quantscope {

// The tensors of this one file, as they are stored.
Shard read_shard(const SharedFile& file, FileKind kind);

}  // namespace quantscope
