#pragma once

#include "engine/formats/codebooks.h"
#include "engine/formats/gguf/block.h"
#include "engine/formats/gguf/level_pairs.h"

namespace quantscope::gguf {

// 32 codes into sixteen uneven levels, and their scale.
struct Iq4Nl {
  static constexpr Geometry kGeometry{
      .values = 32, .sub_block = 32, .bits = 4, .centre = 0, .searches = true};

  static constexpr std::array<float, 16> kLevels = {-127, -104, -83, -65, -49, -35, -22, -10,
                                                    1,    13,   25,  38,  53,  69,  89,  113};
  static constexpr LevelPairs kLevelPairs{kLevels};

  Half scale;
  Bytes<16> nibbles;

  [[nodiscard]] auto codes() const { return unpack<4, 16>(nibbles); }
  void set_codes(const std::uint8_t* codes) { pack<4, 16>(codes, nibbles); }
  [[nodiscard]] Line line(unsigned /*sub_block*/) const { return {to_float(scale)}; }
  void decode(float* out) const { kLevelPairs.decode(nibbles, to_float(scale), out); }

  static const math::Codebook& levels() {
    static const math::Codebook rising = make_codebook({kLevels.begin(), kLevels.end()});
    return rising;
  }

  static PerSubBlock search_steps(SubBlocks sub_blocks, const SubBlockKernels& kernels) {
    static constexpr auto kReaches = reaches_from<15>(127, -134, 1);
    PerSubBlock steps;
    PerSubBlock offsets;
    kernels.search(sub_blocks,
                   {.method = ScaleSearch::Method::step,
                    .weight = ScaleSearch::Weight::square,
                    .reaches = kReaches,
                    .codebook = &levels()},
                   steps, offsets);
    return steps;
  }

  static void encode(SubBlocks sub_blocks, const SubBlockKernels& kernels, Iq4Nl* blocks,
                     std::uint8_t* codes) {
    PerSubBlock steps = search_steps(sub_blocks, kernels);
    set_scales(steps, sub_blocks.count, blocks);
    kernels.nearest_codes(sub_blocks, levels(), steps, codes);
  }
};
static_assert(sizeof(Iq4Nl) == 18);

}  // namespace quantscope::gguf
