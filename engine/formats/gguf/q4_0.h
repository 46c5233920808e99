#pragma once

#include "engine/formats/gguf/bit_fields.h"

namespace quantscope::gguf {

// 32 codes of four bits around 8, and their scale.
struct Q4_0 {
  static constexpr unsigned kValues = 32;

  math::Half scale;
  Bytes<16> codes;

  void decode(float* out) const {
    const float step = math::to_float(scale);
    for (const int code : unpack<4, 16>(codes)) *out++ = step * static_cast<float>(code - 8);
  }
};
static_assert(sizeof(Q4_0) == 18);

}  // namespace quantscope::gguf
