#pragma once

#include "engine/formats/gguf/bit_fields.h"

namespace quantscope::gguf {

// 32 codes of five bits around 16, and their scale.
struct Q5_0 {
  static constexpr unsigned kValues = 32;

  math::Half scale;
  Bytes<4> top_bits;
  Bytes<16> low_bits;

  void decode(float* out) const {
    const float step = math::to_float(scale);
    const auto top = unpack<1, 1>(top_bits);
    const auto low = unpack<4, 16>(low_bits);
    for (unsigned i = 0; i < kValues; ++i) out[i] = step * static_cast<float>(16 * top[i] + low[i] - 16);
  }
};
static_assert(sizeof(Q5_0) == 22);

}  // namespace quantscope::gguf
