#pragma once

#include "engine/formats/gguf/bit_fields.h"

namespace quantscope::gguf {

// 32 codes of four bits, their scale and their minimum.
struct Q4_1 {
  static constexpr unsigned kValues = 32;

  math::Half scale;
  math::Half minimum;
  Bytes<16> codes;

  void decode(float* out) const {
    const float step = math::to_float(scale);
    const float low = math::to_float(minimum);
    for (const int code : unpack<4, 16>(codes)) *out++ = step * static_cast<float>(code) + low;
  }
};
static_assert(sizeof(Q4_1) == 20);

}  // namespace quantscope::gguf
