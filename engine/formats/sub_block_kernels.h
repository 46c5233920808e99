// The arithmetic of the formats that only the processor runs. Every implementation gives the same bits.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "engine/core/count.h"
#include "engine/math/coding.h"

namespace quantscope {

// Runs of 16 or 32 finite values, each of which gets one scale.
struct SubBlocks {
  static constexpr std::size_t kLongest = 32;
  static constexpr std::size_t kMost = 128;

  const float* values;
  std::size_t count;
  std::size_t length;

  [[nodiscard]] const float* at(std::size_t sub_block) const { return values + sub_block * length; }
};
using PerSubBlock = std::array<float, SubBlocks::kMost>;

// A code is (value - offset) * multiplier + centre, with halves rounded up, between 0 and top.
struct EvenCodes {
  float centre;
  float top;
  bool halves_go_away_from_centre = false;
};

// Each trial rounds a sub-block at one spacing, and fits the step to those codes by weighted least squares.
struct ScaleSearch {
  enum class Method : std::uint8_t {
    step,             // the best trial
    step_and_offset,  // the same, with an offset that is not positive
    descent,          // the first trial, improved one code at a time
  };
  enum class Weight : std::uint8_t { one, magnitude, square, magnitude_and_rms };

  Method method;
  Weight weight;
  // For each trial, the level that the sub-block's signed extreme is put on; with an offset, the steps across
  // its range.
  std::span<const float> reaches;
  // The levels: the whole numbers between these two, or those of a codebook whose codes rise with them.
  float lowest = 0;
  float highest = 0;
  const math::Codebook* codebook = nullptr;
  bool by_absolute_error = false;
};

// Ways to round one block to whole numbers, to be tried side by side.
struct RoundingTrials {
  static constexpr std::size_t kCount = 64;
  using Each = std::array<float, kCount>;

  Each multiplier;
  Each lowest;
  Each highest;
};

class SubBlockKernels {
 public:
  virtual ~SubBlockKernels() = default;

  // The first value of the largest magnitude.
  virtual void signed_extremes(SubBlocks sub_blocks, PerSubBlock& extremes) const = 0;
  // A zero among them has no sign.
  virtual void ranges(SubBlocks sub_blocks, PerSubBlock& lows, PerSubBlock& highs) const = 0;
  virtual void search(SubBlocks sub_blocks, const ScaleSearch& how, PerSubBlock& steps,
                      PerSubBlock& offsets) const = 0;
  // The offsets may be null.
  virtual void even_codes(SubBlocks sub_blocks, EvenCodes rule, const PerSubBlock& multipliers,
                          const PerSubBlock* offsets, std::uint8_t* codes) const = 0;
  virtual void nearest_codes(SubBlocks sub_blocks, const math::Codebook& rising,
                             const PerSubBlock& multipliers, std::uint8_t* codes) const = 0;
  // The sums of squared errors, in steps.
  virtual void rounding_errors(std::span<const float> values, const RoundingTrials& trials,
                               RoundingTrials::Each& errors) const = 0;
};

// One number, and then `count` that are `step` apart.
template <std::size_t kCount>
constexpr std::array<float, kCount + 1> reaches_from(float preferred, float first, float step) {
  std::array<float, kCount + 1> reaches{preferred};
  for (std::size_t i = 0; i < kCount; ++i) reaches[i + 1] = first + step * static_cast<float>(i);
  return reaches;
}

}  // namespace quantscope
