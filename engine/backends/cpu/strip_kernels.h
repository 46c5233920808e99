// The inner loops of fake quantization with any grid and any formula. They work on a strip, which is a run of
// values that stays in the first-level cache. They have no GPU form, and give the same bits on every target.
#pragma once

#include <array>
#include <span>

#include "engine/formats/formula.h"
#include "engine/math/coding.h"

namespace quantscope::cpu {

constexpr Count kStripValues = 512;

// A kernel reads and writes whole vectors of it, even past the strip's last value.
struct alignas(64) StripArray : std::array<float, kStripValues> {};

// What a symbol stands for in one strip: an array, or else one number.
struct Operand {
  const StripArray* values = nullptr;
  float number = 0;
};
using Operands = std::array<Operand, kSymbolNames.size()>;

// Rounds to the whole numbers from `lowest` to `highest`, or with `takes_signs` to those two alone.
struct StripRounding {
  float lowest;
  float highest;
  float step;
  float offset;
  math::Rounding ties;
  bool takes_signs = false;
  const StripArray* draws = nullptr;  // numbers in [0, 1), for stochastic rounding
};

// Here x is the value less the grid's offset, u is x over the step, and q is its level.
struct RoundedStrip {
  StripArray x, u, q, forward;
};

struct StripKernels {
  // `strip.x` holds the values at first.
  void (*round)(const StripRounding& how, Count count, RoundedStrip& strip);
  void (*evaluate)(const Formula& formula, const Operands& operands, Count count, StripArray& out);
  double (*dot)(const float* a, const float* b, Count count);
  // Writes the slope of the staircase under Gaussian noise, whose deviation in steps is 1 / sharpness.
  void (*smooth)(std::span<const float> levels, const StripArray& u, const StripArray& sharpness, Count count,
                 StripArray& out);
  // Updates the two arrays of an Oscillations with new levels, and returns how many of those have changed.
  Count (*follow)(const float* levels, Count count, float momentum, std::uint16_t* last_levels,
                  float* frequencies);
};

// Returns those of the processor's widest vector target.
const StripKernels& widest_strip_kernels();

}  // namespace quantscope::cpu
