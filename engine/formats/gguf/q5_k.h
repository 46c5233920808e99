#pragma once

#include "engine/formats/gguf/bit_fields.h"

namespace quantscope::gguf {

// Q4_K with a fifth bit for each code.
struct Q5K {
  static constexpr unsigned kValues = 256;

  math::Half scale_of_scales;
  math::Half scale_of_minima;
  Bytes<12> parts;
  Bytes<32> top_bits;
  Bytes<128> low_bits;

  void decode(float* out) const {
    const auto top = unpack<1, 32>(top_bits);
    auto codes = unpack<4, 32>(low_bits);
    for (unsigned i = 0; i < kValues; ++i) codes[i] = static_cast<std::uint8_t>(16 * top[i] + codes[i]);
    decode_six_bit_parts(*this, codes, out);
  }
};
static_assert(sizeof(Q5K) == 176);

}  // namespace quantscope::gguf
