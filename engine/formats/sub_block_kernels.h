// The arithmetic behind GGUF's encoders and the scale searches, which have no GPU kernels. Both the reference
// and the cpu backend implement it, and they give the same bits.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "engine/core/count.h"
#include "engine/math/coding.h"

namespace quantscope {

// A batch of at most kMost consecutive sub-blocks. A sub-block is 16 or 32 finite values that share a scale.
struct SubBlocks {
  static constexpr std::size_t kLongest = 32;
  static constexpr std::size_t kMost = 128;

  const float* values;
  std::size_t count;
  std::size_t length;

  [[nodiscard]] const float* at(std::size_t sub_block) const { return values + sub_block * length; }
};
using PerSubBlock = std::array<float, SubBlocks::kMost>;

// The rule for evenly spaced levels. A code is (value - offset) * multiplier + centre, rounded with halves
// going up, and clamped between 0 and `top`.
struct EvenCodes {
  float centre;
  float top;
  bool halves_go_away_from_centre = false;
};

// Describes a search for each sub-block's step. Each trial rounds the values at one spacing, and then fits
// the step to the resulting codes by weighted least squares.
struct ScaleSearch {
  enum class Method : std::uint8_t {
    step,             // takes the best trial
    step_and_offset,  // takes the best trial, and also fits an offset of at most 0
    descent,          // takes the first trial, and improves it one code at a time
  };
  // What each value's error is weighted by.
  enum class Weight : std::uint8_t { one, magnitude, square, magnitude_and_rms };

  Method method;
  Weight weight;
  // One number for each trial. It is the level to which the sub-block's value of largest magnitude is mapped,
  // or with an offset, the number of steps across the sub-block's range.
  std::span<const float> reaches;
  // The levels are the whole numbers from `lowest` to `highest`, unless `codebook` is set. A codebook's
  // levels must rise with their codes.
  float lowest = 0;
  float highest = 0;
  const math::Codebook* codebook = nullptr;
  bool by_absolute_error = false;
};

// kCount ways to round one block to whole numbers, each with its own multiplier and clamping range.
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

  // Finds each sub-block's value of largest magnitude, with its sign. On a tie, the first one is taken.
  virtual void signed_extremes(SubBlocks sub_blocks, PerSubBlock& extremes) const = 0;
  // Finds each sub-block's least and greatest value. A result of zero is always +0.
  virtual void ranges(SubBlocks sub_blocks, PerSubBlock& lows, PerSubBlock& highs) const = 0;
  // Finds each sub-block's step and offset, such that a value is restored as step * level + offset.
  virtual void search(SubBlocks sub_blocks, const ScaleSearch& how, PerSubBlock& steps,
                      PerSubBlock& offsets) const = 0;
  // Writes one byte for each value. `offsets` may be null.
  virtual void even_codes(SubBlocks sub_blocks, EvenCodes rule, const PerSubBlock& multipliers,
                          const PerSubBlock* offsets, std::uint8_t* codes) const = 0;
  // Writes the code of the level that is nearest to each value times its sub-block's multiplier.
  virtual void nearest_codes(SubBlocks sub_blocks, const math::Codebook& rising,
                             const PerSubBlock& multipliers, std::uint8_t* codes) const = 0;
  // Finds each trial's sum of squared errors, in units of that trial's step.
  virtual void rounding_errors(std::span<const float> values, const RoundingTrials& trials,
                               RoundingTrials::Each& errors) const = 0;
};

// Returns `preferred`, followed by kCount numbers that begin at `first` and are `step` apart.
template <std::size_t kCount>
constexpr std::array<float, kCount + 1> reaches_from(float preferred, float first, float step) {
  std::array<float, kCount + 1> reaches{preferred};
  for (std::size_t i = 0; i < kCount; ++i) reaches[i + 1] = first + step * static_cast<float>(i);
  return reaches;
}

}  // namespace quantscope
