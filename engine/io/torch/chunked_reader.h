// Reads a tensor that is stored as boxes, which may cut it along any of its axes.
#pragma once

#include <vector>

#include "engine/io/stored_tensor.h"

namespace quantscope {

struct TensorChunk {
  Shape offsets;
  Shape sizes;       // none is 0
  RangeReader read;  // counts the chunk's own values, in row-major order
};

// Returns a reader of the whole tensor in row-major order. The chunks must lie within its shape. The reader
// throws an error that names `file` if they overlap or leave a gap in the range that it is asked for.
RangeReader chunked_reader(const TensorInfo& tensor, Count value_size, std::vector<TensorChunk> chunks,
                           SharedFile file);

}  // namespace quantscope
