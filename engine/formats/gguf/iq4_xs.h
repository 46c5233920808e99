#pragma once

#include "engine/formats/gguf/iq4_nl.h"

namespace quantscope::gguf {

// 8 sub-blocks of 32 codes into IQ4_NL's levels. Each has a six-bit scale around 32. We only decode it.
struct Iq4Xs {
  static constexpr unsigned kValues = 256;

  Half scale_of_scales;
  Bytes<2> scale_top_bits;
  Bytes<4> scale_low_bits;
  std::array<Bytes<16>, 8> nibbles;

  void decode(float* out) const {
    const float unit = to_float(scale_of_scales);
    const Bytes<8> scales = joined<4>(unpack<4, 1>(scale_low_bits), unpack<2, 1>(scale_top_bits));
    for (std::size_t i = 0; i < nibbles.size(); ++i)
      Iq4Nl::kLevelPairs.decode(nibbles[i], unit * static_cast<float>(scales[i] - 32), out + 32 * i);
  }
};
static_assert(sizeof(Iq4Xs) == 136);

}  // namespace quantscope::gguf
