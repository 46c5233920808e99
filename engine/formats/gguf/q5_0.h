#pragma once

#include "engine/formats/gguf/block.h"

namespace quantscope::gguf {

// 32 codes of five bits around 16, and their scale.
struct Q5_0 {
  static constexpr Geometry kGeometry{.values = 32, .sub_block = 32, .bits = 5, .centre = 16};

  Half scale;
  Bytes<4> top_bits;
  Bytes<16> low_bits;

  [[nodiscard]] auto codes() const { return joined<4>(unpack<4, 16>(low_bits), unpack<1, 1>(top_bits)); }
  void set_codes(const std::uint8_t* codes) {
    pack<4, 16>(codes, low_bits);
    pack<1, 1, 4>(codes, top_bits);
  }
  [[nodiscard]] Line line(unsigned /*sub_block*/) const { return {to_float(scale)}; }

  static void encode(SubBlocks sub_blocks, const SubBlockKernels& kernels, Q5_0* blocks,
                     std::uint8_t* codes) {
    encode_by_extreme(sub_blocks, kernels, blocks, codes);
  }
};
static_assert(sizeof(Q5_0) == 22);

}  // namespace quantscope::gguf
