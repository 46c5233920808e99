#pragma once

#include "engine/formats/gguf/six_bit_lines.h"

namespace quantscope::gguf {

// 8 sub-blocks of 32 four-bit codes.
struct Q4K : SixBitLines {
  static constexpr Geometry kGeometry{
      .values = 256, .sub_block = 32, .bits = 4, .centre = 0, .searches = true, .multiple_bits = 6};

  Bytes<128> nibbles;

  [[nodiscard]] auto codes() const { return unpack<4, 32>(nibbles); }
  void set_codes(const std::uint8_t* codes) { pack<4, 32>(codes, nibbles); }

  static void encode(SubBlocks sub_blocks, const SubBlockKernels& kernels, Q4K* blocks, std::uint8_t* codes) {
    static constexpr auto kReaches = reaches_from<21>(15, 14, 0.1F);
    encode_by_search(sub_blocks,
                     {.method = ScaleSearch::Method::step_and_offset,
                      .weight = ScaleSearch::Weight::magnitude_and_rms,
                      .reaches = kReaches,
                      .highest = 15},
                     kernels, blocks, codes);
  }
};
static_assert(sizeof(Q4K) == 144);

}  // namespace quantscope::gguf
