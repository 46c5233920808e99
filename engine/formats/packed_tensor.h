#pragma once

#include <cstdint>
#include <vector>

#include "engine/formats/format.h"

namespace quantscope {

// A tensor as a format stores it, rows laid end to end.
struct PackedTensor {
  Format format;
  Count rows = 0;
  Count columns = 0;
  std::vector<std::uint8_t> codes;
  std::vector<std::uint8_t> scales;  // per block: a float32, a half or a code of the dynamic table
  std::vector<float> group_absmax;   // double quantization only, as is the offset
  float scale_offset = 0;

  [[nodiscard]] Count elements() const { return rows * columns; }
  [[nodiscard]] Count bytes() const;
  // Throws, naming the part, unless codes and scales agree with the shape.
  void validate() const;
};

}  // namespace quantscope
