#pragma once

#include "engine/formats/gguf/block.h"

namespace quantscope::gguf {

// 32 codes of four bits around 8, and their scale.
struct Q4_0 {
  static constexpr Geometry kGeometry{.values = 32, .sub_block = 32, .bits = 4, .centre = 8};

  Half scale;
  Bytes<16> nibbles;

  [[nodiscard]] auto codes() const { return unpack<4, 16>(nibbles); }
  void set_codes(const std::uint8_t* codes) { pack<4, 16>(codes, nibbles); }
  [[nodiscard]] Line line(unsigned /*sub_block*/) const { return {to_float(scale)}; }

  static void encode(SubBlocks sub_blocks, const SubBlockKernels& kernels, Q4_0* blocks,
                     std::uint8_t* codes) {
    encode_by_extreme(sub_blocks, kernels, blocks, codes);
  }
};
static_assert(sizeof(Q4_0) == 18);

}  // namespace quantscope::gguf
