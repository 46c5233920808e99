#pragma once

#include "engine/formats/gguf/block.h"

namespace quantscope::gguf {

// 16 sub-blocks of 16 two-bit codes. Each sub-block has a four-bit scale and, above it, a four-bit minimum.
struct Q2K {
  static constexpr Geometry kGeometry{
      .values = 256, .sub_block = 16, .bits = 2, .centre = 0, .searches = true, .multiple_bits = 4};

  Bytes<16> fields;
  Bytes<64> bits;
  Half scale_of_scales;
  Half scale_of_minima;

  [[nodiscard]] auto codes() const { return unpack<2, 32>(bits); }
  void set_codes(const std::uint8_t* codes) { pack<2, 32>(codes, bits); }

  [[nodiscard]] Line line(unsigned sub_block) const {
    return {to_float(scale_of_scales) * static_cast<float>(fields[sub_block] & 15U),
            -(to_float(scale_of_minima) * static_cast<float>(fields[sub_block] >> 4U))};
  }

  void set_lines(const float* steps, const float* offsets) {
    set_multiples(unsigned_multiples<16>(steps, 1, 15), unsigned_multiples<16>(offsets, -1, 15));
  }
  void set_multiples(const Multiples<16>& scales, const Multiples<16>& minima) {
    fields = joined<4>(scales.counts, minima.counts);
    scale_of_scales = scales.unit;
    scale_of_minima = minima.unit;
  }

  static void encode(SubBlocks sub_blocks, const SubBlockKernels& kernels, Q2K* blocks, std::uint8_t* codes) {
    // These are rounded as in ggml, since their last bits decide ties.
    static constexpr auto kReaches = [] {
      std::array<float, 17> reaches{3};
      for (int i = 0; i < 16; ++i) reaches[i + 1] = static_cast<float>(i * double{0.1F} - 0.5) + 3;
      return reaches;
    }();
    encode_by_search(sub_blocks,
                     {.method = ScaleSearch::Method::step_and_offset,
                      .weight = ScaleSearch::Weight::magnitude,
                      .reaches = kReaches,
                      .highest = 3,
                      .by_absolute_error = true},
                     kernels, blocks, codes);
  }
};
static_assert(sizeof(Q2K) == 84);

}  // namespace quantscope::gguf
