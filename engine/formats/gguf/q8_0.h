#pragma once

#include "engine/formats/gguf/block.h"

namespace quantscope::gguf {

// 32 signed bytes and their scale.
struct Q8_0 {
  static constexpr Geometry kGeometry{.values = 32, .sub_block = 32, .bits = 8, .centre = 128};

  Half scale;
  Bytes<32> twos_complement;

  [[nodiscard]] auto codes() const { return with_other_top_bit(twos_complement.data()); }
  void set_codes(const std::uint8_t* codes) { twos_complement = with_other_top_bit(codes); }
  [[nodiscard]] Line line(unsigned /*sub_block*/) const { return {to_float(scale)}; }

  static void encode(SubBlocks sub_blocks, const SubBlockKernels& kernels, Q8_0* blocks,
                     std::uint8_t* codes) {
    PerSubBlock steps;
    kernels.signed_extremes(sub_blocks, steps);
    for (std::size_t i = 0; i < sub_blocks.count; ++i) steps[i] = std::abs(steps[i]) / 127;
    set_scales(steps, sub_blocks.count, blocks);
    kernels.even_codes(sub_blocks, {.centre = 128, .top = 255, .halves_go_away_from_centre = true}, steps,
                       nullptr, codes);
  }

  static Bytes<32> with_other_top_bit(const std::uint8_t* bytes) {
    Bytes<32> turned;
    for (unsigned i = 0; i < 32; ++i) turned[i] = bytes[i] ^ 0x80U;
    return turned;
  }
};
static_assert(sizeof(Q8_0) == 34);

}  // namespace quantscope::gguf
