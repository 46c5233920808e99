// Chooses the reader for a kind of file.
#pragma once

#include "engine/io/file_kind.h"
#include "engine/io/stored_tensor.h"

namespace quantscope {

// Returns the tensors of this one file as they are stored, without decoding any that are quantized.
Shard read_shard(const SharedFile& file, FileKind kind);

}  // namespace quantscope
