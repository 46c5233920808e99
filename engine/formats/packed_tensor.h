#pragma once

#include <cstdint>
#include <vector>

#include "engine/formats/format.h"

namespace quantscope {

// Returns why a format that rotates has no packed form.
std::string unpackable(const Format& format);

// A quantized tensor in memory, as its format stores it, with its rows laid end to end.
struct PackedTensor {
  Format format;
  Count rows = 0;
  Count columns = 0;
  std::vector<std::uint8_t> codes;   // for a GGUF type, whole blocks with their scales
  std::vector<std::uint8_t> scales;  // one for each block, followed by its zero point if it has one
  std::vector<float> group_absmax;   // this and scale_offset are for double quantization only
  float scale_offset = 0;
  float tensor_scale = 1;
  std::vector<float> levels;  // empty unless the format fits its levels to the tensor

  [[nodiscard]] Count elements() const { return rows * columns; }
  // Returns the bytes of all that is held, including the constants of the whole tensor.
  [[nodiscard]] Count bytes() const;
  // These two return the sizes that `codes` and `scales` must have for this shape.
  [[nodiscard]] Count code_bytes() const;
  [[nodiscard]] Count scale_bytes() const;
  // Throws an error that names the first part whose size does not agree with the shape.
  void validate() const;

 private:
  [[nodiscard]] Count blocks() const { return format.blocks(elements(), columns).begun_before(elements()); }
};

}  // namespace quantscope
