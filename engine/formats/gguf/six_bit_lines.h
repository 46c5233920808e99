#pragma once

#include "engine/formats/gguf/block.h"

namespace quantscope::gguf {

// How Q4_K and Q5_K begin: eight scales and eight minima, of six bits. The first four lie in the low bits of
// bytes 0-3 and 4-7; the last four have their low bits in bytes 8-11 and their top bits above the first four.
struct SixBitLines {
  Half scale_of_scales;
  Half scale_of_minima;
  Bytes<12> fields;

  [[nodiscard]] Line line(unsigned sub_block) const {
    const auto field = [&](unsigned row) {
      const unsigned first = fields[4 * row + sub_block % 4];
      return static_cast<float>(
          sub_block < 4 ? first & 63U : (fields[4 + sub_block] >> (4 * row) & 15U) | (first >> 6U) << 4U);
    };
    return {to_float(scale_of_scales) * field(0), -(to_float(scale_of_minima) * field(1))};
  }

  void set_lines(const float* steps, const float* offsets) {
    set_multiples(unsigned_multiples<8>(steps, 1, 63), unsigned_multiples<8>(offsets, -1, 63));
  }
  void set_multiples(const Multiples<8>& steps, const Multiples<8>& offsets) {
    const auto& [scale_unit, scales] = steps;
    const auto& [minimum_unit, minima] = offsets;
    scale_of_scales = scale_unit;
    scale_of_minima = minimum_unit;
    for (unsigned i = 0; i < 4; ++i) {
      fields[i] = static_cast<std::uint8_t>(scales[i] | (scales[i + 4] >> 4U) << 6U);
      fields[i + 4] = static_cast<std::uint8_t>(minima[i] | (minima[i + 4] >> 4U) << 6U);
      fields[i + 8] = static_cast<std::uint8_t>((scales[i + 4] & 15U) | minima[i + 4] << 4U);
    }
  }
};

}  // namespace quantscope::gguf
