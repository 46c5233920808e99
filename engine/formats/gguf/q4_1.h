#pragma once

#include "engine/formats/gguf/block.h"

namespace quantscope::gguf {

// 32 codes of four bits, their scale and their minimum.
struct Q4_1 {
  static constexpr Geometry kGeometry{.values = 32, .sub_block = 32, .bits = 4, .centre = 0};

  Half scale;
  Half minimum;
  Bytes<16> nibbles;

  [[nodiscard]] auto codes() const { return unpack<4, 16>(nibbles); }
  void set_codes(const std::uint8_t* codes) { pack<4, 16>(codes, nibbles); }
  [[nodiscard]] Line line(unsigned /*sub_block*/) const { return {to_float(scale), to_float(minimum)}; }

  static void encode(SubBlocks sub_blocks, const SubBlockKernels& kernels, Q4_1* blocks,
                     std::uint8_t* codes) {
    encode_by_range(sub_blocks, kernels, blocks, codes);
  }
};
static_assert(sizeof(Q4_1) == 20);

}  // namespace quantscope::gguf
