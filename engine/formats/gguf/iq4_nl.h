#pragma once

#include "engine/formats/gguf/bit_fields.h"

namespace quantscope::gguf {

// 32 codes into sixteen uneven levels, and their scale.
struct Iq4Nl {
  static constexpr unsigned kValues = 32;
  static constexpr std::array<float, 16> kLevels = {-127, -104, -83, -65, -49, -35, -22, -10,
                                                    1,    13,   25,  38,  53,  69,  89,  113};

  math::Half scale;
  Bytes<16> codes;

  void decode(float* out) const {
    const float step = math::to_float(scale);
    for (const unsigned code : unpack<4, 16>(codes)) *out++ = step * kLevels[code];
  }
};
static_assert(sizeof(Iq4Nl) == 18);

}  // namespace quantscope::gguf
