// GGUF's types of FP4 and FP8 codes, which we only decode.
#pragma once

#include <limits>

#include "engine/formats/gguf/block.h"
#include "engine/formats/gguf/level_pairs.h"

namespace quantscope::gguf {

// ggml doubles the levels of E2M1 and halves their scales, so that every scale is finite.
inline constexpr LevelPairs kDoubledE2m1({0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12});

// The magnitude of each E4M3 code without its sign, reading the last one as a number and not as NaN.
inline constexpr std::array<float, 128> kE4m3Magnitudes = [] {
  std::array<float, 128> magnitudes{};
  for (unsigned code = 0; code < magnitudes.size(); ++code)
    magnitudes[code] = static_cast<float>(code < 8 ? code : (8 + code % 8) << (code / 8 - 1)) * 0x1p-9F;
  return magnitudes;
}();

// 32 codes of E2M1, and the power of two that they share.
struct Mxfp4 {
  static constexpr unsigned kValues = 32;

  std::uint8_t exponent;
  Bytes<16> nibbles;

  void decode(float* out) const {
    const std::uint32_t half_scale = exponent < 2 ? 1U << 21U << exponent : (exponent - 1U) << 23U;
    kDoubledE2m1.decode(nibbles, math::float_from_bits(half_scale), out);
  }
};
static_assert(sizeof(Mxfp4) == 17);

// 4 sub-blocks of 16 codes of E2M1, each with an E4M3 scale. A scale of NaN counts as zero. The scale of the
// whole tensor is a tensor of its own.
struct Nvfp4 {
  static constexpr unsigned kValues = 64;

  Bytes<4> scales;
  std::array<Bytes<8>, 4> nibbles;

  void decode(float* out) const {
    for (std::size_t i = 0; i < scales.size(); ++i) {
      const float scale = scales[i] == 127 ? 0 : kE4m3Magnitudes[scales[i] & 127U];
      kDoubledE2m1.decode(nibbles[i], scale * 0.5F, out + 16 * i);
    }
  }
};
static_assert(sizeof(Nvfp4) == 36);

struct F8E4m3 {
  static constexpr unsigned kValues = 1;

  std::uint8_t code;

  void decode(float* out) const {
    const unsigned magnitude = code & 127U;
    const float value =
        magnitude == 127 ? std::numeric_limits<float>::quiet_NaN() : kE4m3Magnitudes[magnitude];
    *out = math::float_from_bits(math::bits_of(value) | (code & 128U) << 24U);
  }
};

}  // namespace quantscope::gguf
