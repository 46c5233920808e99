#pragma once

#include "engine/formats/gguf/bit_fields.h"

namespace quantscope::gguf {

// 32 signed bytes and their scale.
struct Q8_0 {
  static constexpr unsigned kValues = 32;

  math::Half scale;
  std::array<std::int8_t, kValues> codes;

  void decode(float* out) const {
    const float step = math::to_float(scale);
    for (unsigned i = 0; i < kValues; ++i) out[i] = step * static_cast<float>(codes[i]);
  }
};
static_assert(sizeof(Q8_0) == 34);

}  // namespace quantscope::gguf
