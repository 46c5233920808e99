// Reads the tensors of a big-endian GGUF file.
#pragma once

#include "engine/formats/gguf_types.h"
#include "engine/io/stored_tensor.h"

namespace quantscope {

// Turns a reader of big-endian blocks into one of little-endian blocks. Returns an empty reader for the
// lattice types, whose ggml code depends on the byte order, so that they have no defined big-endian form.
RangeReader from_big_endian_blocks(RangeReader read_blocks, const GgufType& type);

}  // namespace quantscope
