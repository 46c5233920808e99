#pragma once

#include "engine/formats/gguf/bit_fields.h"

namespace quantscope::gguf {

// 8 parts of 32 four-bit codes. Each part has a six-bit scale and a six-bit minimum.
struct Q4K {
  static constexpr unsigned kValues = 256;

  math::Half scale_of_scales;
  math::Half scale_of_minima;
  Bytes<12> parts;
  Bytes<128> codes;

  void decode(float* out) const { decode_six_bit_parts(*this, unpack<4, 32>(codes), out); }
};
static_assert(sizeof(Q4K) == 144);

}  // namespace quantscope::gguf
