// A format whose blocks hold their own scales, as GGUF's do.
#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/formats/sub_block_kernels.h"

namespace quantscope {

struct BlockLayout {
  Count values;
  Count bytes;
  unsigned code_bits;
  int lowest_code;
  bool searches;
  // The values are finite.
  void (*encode)(const float* values, Count blocks, const SubBlockKernels& kernels, std::uint8_t* out);
  void (*decode)(const std::uint8_t* stored, Count blocks, float* out);
  // A signed byte for each value.
  void (*codes)(const std::uint8_t* stored, Count blocks, std::int8_t* out);
  // Before it is scaled.
  float (*level)(int code);
  // What the code stands for in the first sub-block of this block.
  float (*value)(const std::uint8_t* stored, int code);
};

}  // namespace quantscope
