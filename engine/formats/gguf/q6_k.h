#pragma once

#include "engine/formats/gguf/bit_fields.h"

namespace quantscope::gguf {

// 16 parts of 16 six-bit codes around 32. Each part has a signed byte as its scale.
struct Q6K {
  static constexpr unsigned kValues = 256;

  Bytes<128> low_bits;
  Bytes<64> top_bits;
  std::array<std::int8_t, 16> scales;
  math::Half scale_of_scales;

  void decode(float* out) const {
    const auto top = unpack<2, 32>(top_bits);
    const auto low = unpack<4, 64>(low_bits);
    for (unsigned part = 0; part < 16; ++part) {
      const float step = math::to_float(scale_of_scales) * static_cast<float>(scales[part]);
      for (unsigned i = 16 * part; i < 16 * part + 16; ++i)
        out[i] = step * static_cast<float>(16 * top[i] + low[i] - 32);
    }
  }
};
static_assert(sizeof(Q6K) == 210);

}  // namespace quantscope::gguf
