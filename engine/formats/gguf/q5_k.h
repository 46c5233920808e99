#pragma once

#include "engine/formats/gguf/six_bit_lines.h"

namespace quantscope::gguf {

// Q4_K with a fifth bit for each code.
struct Q5K : SixBitLines {
  static constexpr Geometry kGeometry{
      .values = 256, .sub_block = 32, .bits = 5, .centre = 0, .searches = true, .multiple_bits = 6};

  Bytes<32> top_bits;
  Bytes<128> low_bits;

  [[nodiscard]] auto codes() const { return joined<4>(unpack<4, 32>(low_bits), unpack<1, 32>(top_bits)); }
  void set_codes(const std::uint8_t* codes) {
    pack<4, 32>(codes, low_bits);
    pack<1, 32, 4>(codes, top_bits);
  }

  static void encode(SubBlocks sub_blocks, const SubBlockKernels& kernels, Q5K* blocks, std::uint8_t* codes) {
    static constexpr auto kReaches = reaches_from<16>(31, 30.5F, 0.1F);
    encode_by_search(sub_blocks,
                     {.method = ScaleSearch::Method::step_and_offset,
                      .weight = ScaleSearch::Weight::magnitude_and_rms,
                      .reaches = kReaches,
                      .highest = 31},
                     kernels, blocks, codes);
  }
};
static_assert(sizeof(Q5K) == 176);

}  // namespace quantscope::gguf
