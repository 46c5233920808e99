#pragma once

#include "engine/formats/gguf/block.h"

namespace quantscope::gguf {

// 16 sub-blocks of 16 three-bit codes around 4. Each sub-block has a six-bit scale around 32.
struct Q3K {
  static constexpr Geometry kGeometry{.values = 256,
                                      .sub_block = 16,
                                      .bits = 3,
                                      .centre = 4,
                                      .searches = true,
                                      .multiple_bits = 6,
                                      .multiple_centre = 32};

  Bytes<32> top_bits;
  Bytes<64> low_bits;
  Bytes<8> scale_low_bits;
  Bytes<4> scale_top_bits;
  Half scale_of_scales;

  [[nodiscard]] auto codes() const { return joined<2>(unpack<2, 32>(low_bits), unpack<1, 32>(top_bits)); }
  void set_codes(const std::uint8_t* codes) {
    pack<2, 32>(codes, low_bits);
    pack<1, 32, 2>(codes, top_bits);
  }

  [[nodiscard]] Line line(unsigned sub_block) const {
    const int low = scale_low_bits[sub_block % 8] >> (sub_block / 8 * 4) & 15;
    const int top = scale_top_bits[sub_block % 4] >> (sub_block / 4 * 2) & 3;
    return {to_float(scale_of_scales) * static_cast<float>(16 * top + low - 32)};
  }

  void set_lines(const float* steps, const float* /*offsets*/) {
    set_multiples(signed_multiples<16>(steps, 32));
  }
  void set_multiples(const Multiples<16>& scales) {
    pack<4, 8>(scales.counts.data(), scale_low_bits);
    pack<2, 4, 4>(scales.counts.data(), scale_top_bits);
    scale_of_scales = scales.unit;
  }

  static void encode(SubBlocks sub_blocks, const SubBlockKernels& kernels, Q3K* blocks, std::uint8_t* codes) {
    static constexpr auto kReaches = std::array{-4.0F};
    encode_by_search(sub_blocks,
                     {.method = ScaleSearch::Method::descent,
                      .weight = ScaleSearch::Weight::square,
                      .reaches = kReaches,
                      .lowest = -4,
                      .highest = 3},
                     kernels, blocks, codes);
  }
};
static_assert(sizeof(Q3K) == 110);

}  // namespace quantscope::gguf
