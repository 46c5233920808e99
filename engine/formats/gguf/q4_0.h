#pragma once

#include "engine/formats/gguf/block.h"

namespace quantscope::gguf {

// 32 codes of four bits around 8, and their scale.
struct Q4_0 {
  static constexpr Geometry kGeometry{.values = 32, .part = 32, .bits = 4, .centre = 8};

  Half scale;
  Bytes<16> nibbles;

  [[nodiscard]] auto codes() const { return unpack<4, 16>(nibbles); }
  void set_codes(const std::uint8_t* codes) { pack<4, 16>(codes, nibbles); }
  [[nodiscard]] Line line(unsigned /*part*/) const { return {to_float(scale)}; }

  static void encode(Parts parts, const PartKernels& kernels, Q4_0* blocks, std::uint8_t* codes) {
    encode_by_extreme(parts, kernels, blocks, codes);
  }
};
static_assert(sizeof(Q4_0) == 18);

}  // namespace quantscope::gguf
