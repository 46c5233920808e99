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
  std::vector<std::uint8_t> codes;   // of a layout, its whole blocks
  std::vector<std::uint8_t> scales;  // one for each block, followed by its zero point if it has one
  std::vector<float> group_absmax;   // double quantization only, as is the offset
  float scale_offset = 0;
  float tensor_scale = 1;
  std::vector<float> levels;  // where they are fitted

  [[nodiscard]] Count elements() const { return rows * columns; }
  [[nodiscard]] Count bytes() const;
  // The sizes that the shape calls for.
  [[nodiscard]] Count code_bytes() const;
  [[nodiscard]] Count scale_bytes() const;
  // Throws, naming the part, unless codes and scales agree with the shape.
  void validate() const;

 private:
  [[nodiscard]] Count blocks() const { return format.blocks(elements(), columns).begun_before(elements()); }
};

}  // namespace quantscope
