#pragma once

#include "engine/formats/gguf/bit_fields.h"

namespace quantscope::gguf {

// 16 parts of 16 three-bit codes around 4. Each part has a six-bit scale around 32.
struct Q3K {
  static constexpr unsigned kValues = 256;

  Bytes<32> top_bits;
  Bytes<64> low_bits;
  Bytes<8> scale_low_bits;
  Bytes<4> scale_top_bits;
  math::Half scale_of_scales;

  void decode(float* out) const {
    const auto top = unpack<1, 32>(top_bits);
    const auto low = unpack<2, 32>(low_bits);
    const auto scale_top = unpack<2, 4>(scale_top_bits);
    const auto scale_low = unpack<4, 8>(scale_low_bits);
    for (unsigned part = 0; part < 16; ++part) {
      const float step =
          math::to_float(scale_of_scales) * static_cast<float>(16 * scale_top[part] + scale_low[part] - 32);
      for (unsigned i = 16 * part; i < 16 * part + 16; ++i)
        out[i] = step * static_cast<float>(4 * top[i] + low[i] - 4);
    }
  }
};
static_assert(sizeof(Q3K) == 110);

}  // namespace quantscope::gguf
