// How GGUF's blocks pack their codes.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "engine/math/floats.h"

namespace quantscope::gguf {

template <std::size_t kCount>
using Bytes = std::array<std::uint8_t, kCount>;

// Fields of kBits, one to a byte. The packed bytes come in runs of kRun: a run's lowest fields are the first
// kRun values, its next fields the next kRun, and so on.
template <unsigned kBits, std::size_t kRun, std::size_t kPacked>
Bytes<kPacked * 8 / kBits> unpack(const Bytes<kPacked>& packed) {
  Bytes<kPacked * 8 / kBits> fields;
  std::size_t next = 0;
  for (std::size_t run = 0; run < kPacked; run += kRun) {
    for (unsigned shift = 0; shift < 8; shift += kBits) {
      for (std::size_t i = 0; i < kRun; ++i) fields[next++] = packed[run + i] >> shift & ((1U << kBits) - 1);
    }
  }
  return fields;
}

// The scales and minima of Q4_K and Q5_K: eight of each, of six bits. The first four lie in the low bits of
// bytes 0-3 and 4-7; the last four have their low bits in bytes 8-11 and their top bits above the first four.
struct ScaleAndMinimum {
  float scale;
  float minimum;
};

inline ScaleAndMinimum six_bit_pair(const Bytes<12>& packed, unsigned part) {
  const auto field = [&](unsigned row) {
    const unsigned first = packed[4 * row + part % 4];
    return static_cast<float>(part < 4 ? first & 63U
                                       : (packed[4 + part] >> (4 * row) & 15U) | (first >> 6U) << 4U);
  };
  return {field(0), field(1)};
}

template <class Block>
void decode_six_bit_parts(const Block& block, const Bytes<256>& codes, float* out) {
  for (unsigned part = 0; part < 8; ++part) {
    const auto [scale, minimum] = six_bit_pair(block.parts, part);
    const float step = math::to_float(block.scale_of_scales) * scale;
    const float offset = math::to_float(block.scale_of_minima) * minimum;
    for (unsigned i = 32 * part; i < 32 * part + 32; ++i)
      out[i] = step * static_cast<float>(codes[i]) - offset;
  }
}

}  // namespace quantscope::gguf
