#pragma once

#include <bit>

#include "engine/formats/gguf/iq4_nl.h"

namespace quantscope::gguf {

// 8 sub-blocks of 32 codes into IQ4_NL's levels. Each has a six-bit scale around 32.
struct Iq4Xs {
  static constexpr Geometry kGeometry{.values = 256,
                                      .sub_block = 32,
                                      .bits = 4,
                                      .centre = 0,
                                      .searches = true,
                                      .multiple_bits = 6,
                                      .multiple_centre = 32};
  static constexpr auto kLevels = Iq4Nl::kLevels;

  Half scale_of_scales;
  Bytes<2> scale_top_bits;
  Bytes<4> scale_low_bits;
  std::array<Bytes<16>, 8> nibbles;

  [[nodiscard]] auto codes() const { return unpack<4, 16>(std::bit_cast<Bytes<128>>(nibbles)); }
  void set_codes(const std::uint8_t* codes) {
    for (std::size_t i = 0; i < nibbles.size(); ++i) pack<4, 16>(codes + 32 * i, nibbles[i]);
  }
  [[nodiscard]] Bytes<8> multiples() const {
    return joined<4>(unpack<4, 1>(scale_low_bits), unpack<2, 1>(scale_top_bits));
  }
  [[nodiscard]] Line line(unsigned sub_block) const {
    return {to_float(scale_of_scales) * static_cast<float>(multiples()[sub_block] - 32)};
  }
  void set_multiples(const Multiples<8>& scales) {
    pack<4, 1>(scales.counts.data(), scale_low_bits);
    pack<2, 1, 4>(scales.counts.data(), scale_top_bits);
    scale_of_scales = scales.unit;
  }

  static void encode(SubBlocks sub_blocks, const SubBlockKernels& kernels, Iq4Xs* blocks,
                     std::uint8_t* codes) {
    PerSubBlock steps = Iq4Nl::search_steps(sub_blocks, kernels);
    for (std::size_t first = 0; first < sub_blocks.count; first += 8, ++blocks) {
      blocks->set_multiples(signed_multiples<8>(&steps[first], 32));
      for (unsigned i = 0; i < 8; ++i) steps[first + i] = math::reciprocal_or_zero(blocks->line(i).step);
    }
    kernels.nearest_codes(sub_blocks, Iq4Nl::levels(), steps, codes);
  }

  void decode(float* out) const {
    const float unit = to_float(scale_of_scales);
    const Bytes<8> scales = multiples();
    for (std::size_t i = 0; i < nibbles.size(); ++i)
      Iq4Nl::kLevelPairs.decode(nibbles[i], unit * static_cast<float>(scales[i] - 32), out + 32 * i);
  }
};
static_assert(sizeof(Iq4Xs) == 136);

}  // namespace quantscope::gguf
