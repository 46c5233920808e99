// Applies the scales and zero points of a quantized weight to the levels of its codes.
#pragma once

#include "engine/io/stored_tensor.h"

namespace quantscope {

// A value is (level − zero point) × scale + offset, in float32. All readers deliver float32. The three arrays
// have one value for each block, in row-major order, and the last block of an axis may be short.
struct BlockScaling {
  Shape shape;  // of the weight, which must not be empty; a scalar is {1}
  Shape block;  // of a block, with as many axes as the weight
  RangeReader scales;
  RangeReader zero_points;  // may be empty
  RangeReader offsets;      // may be empty
  // If it is set, this gives the block that each column belongs to, as GPTQ's act-order needs. A column is an
  // index of the last axis. There can then be no offsets.
  RangeReader block_of_column;
  SharedFile file;  // named by the error if block_of_column names a block that does not exist
};

RangeReader scaled_reader(RangeReader levels, BlockScaling scaling);

}  // namespace quantscope
