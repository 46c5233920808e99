// What each of GGUF's block types says of itself, and the ways of choosing scales that several of them share.
//
// A type has a Geometry; codes() and set_codes(), unsigned; the line() of each sub-block; and encode(), which
// sets the scales of some blocks and gives their codes.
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

  [[nodiscard]] constexpr unsigned sub_blocks() const { return values / sub_block; }
  [[nodiscard]] constexpr EvenCodes codes() const {
    return {static_cast<float>(centre), static_cast<float>((1U << bits) - 1)};
  }
};

// A value is step * level + offset. Adding -0 changes nothing, not even a zero's sign.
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

// For blocks of one sub-block. Each step is left as its reciprocal.
template <class Block>
void set_scales(PerSubBlock& steps, std::size_t count, Block* blocks) {
  std::array<std::uint32_t, SubBlocks::kMost> halves;  // so that the first loop vectorises
  for (std::size_t i = 0; i < count; ++i) {
    halves[i] = math::from_float<Half>(steps[i]).bits;
    steps[i] = math::reciprocal_or_zero(steps[i]);
  }
  for (std::size_t i = 0; i < count; ++i) blocks[i].scale.bits = static_cast<std::uint16_t>(halves[i]);
}

// The signed extreme goes on the lowest level.
template <class Block>
void encode_by_extreme(SubBlocks sub_blocks, const SubBlockKernels& kernels, Block* blocks,
                       std::uint8_t* codes) {
  PerSubBlock steps;
  kernels.signed_extremes(sub_blocks, steps);
  for (std::size_t i = 0; i < sub_blocks.count; ++i) steps[i] /= static_cast<float>(-Block::kGeometry.centre);
  set_scales(steps, sub_blocks.count, blocks);
  kernels.even_codes(sub_blocks, Block::kGeometry.codes(), steps, nullptr, codes);
}

// The levels run from the least value to the greatest.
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

// The K-quants: a search gives each sub-block its line, set_lines() rounds those of a block, and the codes
// are then the nearest under the rounded lines.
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

// Some numbers as whole multiples of one half-precision unit.
template <std::size_t kCount>
struct Multiples {
  Half unit;
  Bytes<kCount> counts;
};

// Those with this sign, in 0 to `top` units.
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

// The signed extreme is -centre units, and the counts are stored with centre added.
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
