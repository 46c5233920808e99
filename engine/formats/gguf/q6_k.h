#pragma once

#include "engine/formats/gguf/block.h"

namespace quantscope::gguf {

// 16 sub-blocks of 16 six-bit codes around 32. Each sub-block has a signed byte as its scale.
struct Q6K {
  static constexpr Geometry kGeometry{.values = 256,
                                      .sub_block = 16,
                                      .bits = 6,
                                      .centre = 32,
                                      .searches = true,
                                      .multiple_bits = 8,
                                      .multiple_centre = 128};

  Bytes<128> low_bits;
  Bytes<64> top_bits;
  std::array<std::int8_t, 16> scales;
  Half scale_of_scales;

  [[nodiscard]] auto codes() const { return joined<4>(unpack<4, 64>(low_bits), unpack<2, 32>(top_bits)); }
  void set_codes(const std::uint8_t* codes) {
    pack<4, 64>(codes, low_bits);
    pack<2, 32, 4>(codes, top_bits);
  }
  [[nodiscard]] Line line(unsigned sub_block) const {
    return {to_float(scale_of_scales) * static_cast<float>(scales[sub_block])};
  }

  void set_lines(const float* steps, const float* /*offsets*/) {
    set_multiples(signed_multiples<16>(steps, 128));
  }
  void set_multiples(const Multiples<16>& rounded) {
    for (unsigned sub_block = 0; sub_block < 16; ++sub_block)
      scales[sub_block] = static_cast<std::int8_t>(rounded.counts[sub_block] - 128);
    scale_of_scales = rounded.unit;
  }

  static void encode(SubBlocks sub_blocks, const SubBlockKernels& kernels, Q6K* blocks, std::uint8_t* codes) {
    static constexpr auto kReaches = reaches_from<19>(-32, -31.1F, -0.1F);
    encode_by_search(sub_blocks,
                     {.method = ScaleSearch::Method::step,
                      .weight = ScaleSearch::Weight::square,
                      .reaches = kReaches,
                      .lowest = -32,
                      .highest = 31},
                     kernels, blocks, codes);
  }
};
static_assert(sizeof(Q6K) == 210);

}  // namespace quantscope::gguf
