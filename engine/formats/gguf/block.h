// What GGUF's block types have in common, including the ways of choosing scales that several of them share.
// Each type is a struct with the exact bytes of one block. It has kGeometry; codes() and set_codes(), which
// use unsigned codes; line(), which gives a sub-block's step and offset; and encode(), which sets the scales
// of several blocks and returns their codes unpacked. A type that we only decode has just kValues and
// decode().
#pragma once

#include <algorithm>

#include "engine/formats/gguf/bit_fields.h"
#include "engine/formats/sub_block_kernels.h"
#include "engine/math/floats.h"

namespace quantscope::gguf {

using math::Half;
using math::to_float;

struct Geometry {
  unsigned values;
  unsigned sub_block;  // the values that share a scale
  unsigned bits;
  int centre;  // the code of level 0
  bool searches = false;
  // A sub-block's step is a multiple of its block's unit, which is stored in this many bits around a centre.
  unsigned multiple_bits = 0;
  int multiple_centre = 0;

  [[nodiscard]] constexpr unsigned sub_blocks() const { return values / sub_block; }
  [[nodiscard]] constexpr EvenCodes codes() const {
    return {static_cast<float>(centre), static_cast<float>((1U << bits) - 1)};
  }
};

// A code is restored as step * level + offset. The default offset is -0, because adding that changes nothing,
// not even the sign of a zero.
struct Line {
  float step;
  float offset = -0.0F;
};

inline Half to_half(float value) {
  return math::from_float<Half>(value);
}

inline int nearest_between(float value, int lowest, int highest) {
  constexpr float kAnchor = 0x1.8p23F;  // floats near it are whole numbers
  return static_cast<int>(
      (std::clamp(value, static_cast<float>(lowest), static_cast<float>(highest)) + kAnchor) - kAnchor);
}

// Stores each step as the scale of a block that has one sub-block, and replaces it by its reciprocal.
template <class Block>
void set_scales(PerSubBlock& steps, std::size_t count, Block* blocks) {
  std::array<std::uint32_t, SubBlocks::kMost> halves;  // so that the first loop vectorises
  for (std::size_t i = 0; i < count; ++i) {
    halves[i] = math::from_float<Half>(steps[i]).bits;
    steps[i] = math::reciprocal_or_zero(steps[i]);
  }
  for (std::size_t i = 0; i < count; ++i) blocks[i].scale.bits = static_cast<std::uint16_t>(halves[i]);
}

// Chooses each scale so that the value of largest magnitude maps to the lowest level.
template <class Block>
void encode_by_extreme(SubBlocks sub_blocks, const SubBlockKernels& kernels, Block* blocks,
                       std::uint8_t* codes) {
  PerSubBlock steps;
  kernels.signed_extremes(sub_blocks, steps);
  for (std::size_t i = 0; i < sub_blocks.count; ++i) steps[i] /= static_cast<float>(-Block::kGeometry.centre);
  set_scales(steps, sub_blocks.count, blocks);
  kernels.even_codes(sub_blocks, Block::kGeometry.codes(), steps, nullptr, codes);
}

// Chooses each scale and minimum so that the levels run from the least value to the greatest.
template <class Block>
void encode_by_range(SubBlocks sub_blocks, const SubBlockKernels& kernels, Block* blocks,
                     std::uint8_t* codes) {
  PerSubBlock lows;
  PerSubBlock steps;
  kernels.ranges(sub_blocks, lows, steps);
  for (std::size_t i = 0; i < sub_blocks.count; ++i) {
    steps[i] = math::saturate(steps[i] - lows[i]) / Block::kGeometry.codes().top;
    // ggml keeps the sign of the first zero.
    blocks[i].minimum =
        to_half(lows[i] != 0 ? lows[i] : *std::find(sub_blocks.at(i), sub_blocks.at(i + 1), 0.0F));
  }
  set_scales(steps, sub_blocks.count, blocks);
  kernels.even_codes(sub_blocks, Block::kGeometry.codes(), steps, &lows, codes);
}

// Encodes a K-quant. A search finds each sub-block's line, set_lines() quantizes the lines of a block, and
// each value then gets the nearest code under its quantized line.
template <class Block>
void encode_by_search(SubBlocks sub_blocks, const ScaleSearch& search, const SubBlockKernels& kernels,
                      Block* blocks, std::uint8_t* codes) {
  constexpr unsigned kSubBlocks = Block::kGeometry.sub_blocks();
  PerSubBlock steps;
  PerSubBlock offsets;
  kernels.search(sub_blocks, search, steps, offsets);
  for (std::size_t first = 0; first < sub_blocks.count; first += kSubBlocks, ++blocks) {
    blocks->set_lines(&steps[first], &offsets[first]);
    for (unsigned sub_block = 0; sub_block < kSubBlocks; ++sub_block) {
      const Line line = blocks->line(sub_block);
      steps[first + sub_block] = math::reciprocal_or_zero(line.step);
      offsets[first + sub_block] = line.offset;
    }
  }
  kernels.even_codes(sub_blocks, Block::kGeometry.codes(), steps, &offsets, codes);
}

// Numbers that are quantized to whole multiples of one half-precision unit.
template <std::size_t kCount>
struct Multiples {
  Half unit;
  Bytes<kCount> counts;
};

// Quantizes `sign` times each number to between 0 and `top` units.
template <std::size_t kCount>
Multiples<kCount> unsigned_multiples(const float* numbers, float sign, int top) {
  float largest = 0;
  for (std::size_t i = 0; i < kCount; ++i) largest = std::max(largest, sign * numbers[i]);
  Multiples<kCount> result{to_half(largest / static_cast<float>(top))};
  const float per_unit = math::finite_or_zero(static_cast<float>(top) / largest);
  for (std::size_t i = 0; i < kCount; ++i)
    result.counts[i] = static_cast<std::uint8_t>(nearest_between(per_unit * sign * numbers[i], 0, top));
  return result;
}

// Chooses the unit so that the number of largest magnitude is -centre units. The counts have `centre` added.
template <std::size_t kCount>
Multiples<kCount> signed_multiples(const float* numbers, int centre) {
  const float extreme = *std::max_element(numbers, numbers + kCount,
                                          [](float a, float b) { return std::abs(a) < std::abs(b); });
  const float per_unit = math::finite_or_zero(static_cast<float>(-centre) / extreme);
  Multiples<kCount> result{to_half(math::reciprocal_or_zero(per_unit))};
  for (std::size_t i = 0; i < kCount; ++i)
    result.counts[i] =
        static_cast<std::uint8_t>(nearest_between(per_unit * numbers[i], -centre, centre - 1) + centre);
  return result;
}

}  // namespace quantscope::gguf
