#pragma once

#include "engine/formats/gguf/bit_fields.h"

namespace quantscope::gguf {

// 16 parts of 16 two-bit codes. Each part has a four-bit scale and, above it, a four-bit minimum.
struct Q2K {
  static constexpr unsigned kValues = 256;

  Bytes<16> parts;
  Bytes<64> codes;
  math::Half scale_of_scales;
  math::Half scale_of_minima;

  void decode(float* out) const {
    const auto code = unpack<2, 32>(codes);
    for (unsigned part = 0; part < 16; ++part) {
      const float step = math::to_float(scale_of_scales) * static_cast<float>(parts[part] & 15U);
      const float minimum = math::to_float(scale_of_minima) * static_cast<float>(parts[part] >> 4U);
      for (unsigned i = 16 * part; i < 16 * part + 16; ++i)
        out[i] = step * static_cast<float>(code[i]) - minimum;
    }
  }
};
static_assert(sizeof(Q2K) == 84);

}  // namespace quantscope::gguf
