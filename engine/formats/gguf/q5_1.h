#pragma once

#include "engine/formats/gguf/bit_fields.h"

namespace quantscope::gguf {

// 32 codes of five bits, their scale and their minimum.
struct Q5_1 {
  static constexpr unsigned kValues = 32;

  math::Half scale;
  math::Half minimum;
  Bytes<4> top_bits;
  Bytes<16> low_bits;

  void decode(float* out) const {
    const float step = math::to_float(scale);
    const float base = math::to_float(minimum);
    const auto top = unpack<1, 1>(top_bits);
    const auto low = unpack<4, 16>(low_bits);
    for (unsigned i = 0; i < kValues; ++i) out[i] = step * static_cast<float>(16 * top[i] + low[i]) + base;
  }
};
static_assert(sizeof(Q5_1) == 24);

}  // namespace quantscope::gguf
