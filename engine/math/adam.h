// Adam for one value, and the ways in which its two moments are stored.
#pragma once

#include "engine/math/dynamic_table.h"

namespace quantscope::math {

// The coefficients of one step.
struct AdamStep {
  float beta1;
  float rest1;  // 1 - beta1
  float beta2;
  float rest2;
  float kept;             // 1 - rate * decay
  float rate;             // the learning rate, divided by 1 - beta1^t at step t
  float root_correction;  // 1 / sqrt(1 - beta2^t)
  float epsilon;
};

// A value for the first moment, m, and one for the second, v.
struct Moments {
  float m;
  float v;
};

QS_HOST_DEVICE Moments next_moments(const AdamStep& step, Moments last, float gradient) {
  return {step.beta1 * last.m + step.rest1 * gradient,
          step.beta2 * last.v + step.rest2 * gradient * gradient};
}

QS_HOST_DEVICE float next_parameter(const AdamStep& step, float parameter, Moments moments) {
  return parameter * step.kept -
         step.rate * moments.m / (sqrtf(moments.v) * step.root_correction + step.epsilon);
}

// Replaces NaN and infinity with zero, because the 8-bit codecs cannot store them.
QS_HOST_DEVICE Moments storable(Moments moments) {
  return {finite_or_zero(moments.m), finite_or_zero(moments.v)};
}

// How both moments are stored. moment_levels.h defines the last three.
enum class StateCodec : std::uint8_t { floats, linear, dynamic, bfloat16, nibbles, e4m3 };

// A codec with its settings.
struct StateCoding {
  StateCodec codec = StateCodec::floats;
  bool keeps_positive_v = false;  // never round a positive v to zero
  std::uint64_t block = 1;
  bool keeps_negative_m = true;  // never round a negative m to zero, with the dynamic tables
  bool skips_nonfinite = false;  // leave a parameter as it is if its gradient is not finite
  bool is_stochastic = false;
  float least_absmax = 0;

  [[nodiscard]] QS_HOST_DEVICE bool has_blocks() const {
    return codec == StateCodec::dynamic || codec == StateCodec::nibbles || codec == StateCodec::e4m3;
  }
  [[nodiscard]] QS_HOST_DEVICE unsigned code_bits() const {
    return codec == StateCodec::floats     ? 32
           : codec == StateCodec::bfloat16 ? 16
           : codec == StateCodec::nibbles  ? 4
                                           : 8;
  }
  // The absmax from which the search of a block begins.
  [[nodiscard]] QS_HOST_DEVICE Moments first_absmax() const { return {least_absmax, least_absmax}; }
};

// The stored m is finite, so the new one is not finite only if the gradient is not.
QS_HOST_DEVICE float next_parameter(const StateCoding& coding, const AdamStep& step, float parameter,
                                    Moments moments) {
  const float next = next_parameter(step, parameter, moments);
  return coding.skips_nonfinite && !is_finite(moments.m) ? parameter : next;
}

// Points to the stored moments of a run of values that begins on a block boundary.
struct AdamState {
  std::uint64_t count;
  void* m;  // floats or codes
  void* v;
  void* scales;  // linear: one MomentRanges; with blocks: each one's scales, as Moments
};

// Selects the random numbers of one update of a run of values.
struct MomentDraws {
  std::uint64_t seed = 0;
  std::uint32_t stream = 0;
  std::uint32_t update = 0;
  std::uint64_t first = 0;  // the place of the run in its tensor
};

struct MomentCodes {
  int m;
  int v;
};

// The compiler turns a chain of conditions into branches, but not one of masks.
QS_HOST_DEVICE std::uint32_t mask_of(bool is_set) {
  return 0U - static_cast<std::uint32_t>(is_set);
}

// Adjusts the nearest codes so that, if asked, a negative m or a positive v is not stored as zero.
QS_HOST_DEVICE MomentCodes keep_off_zero(const StateCoding& coding, Moments moments, MomentCodes nearest) {
  const int last_negative = dynamic_zero_code(Sign::both) - static_cast<int>(coding.keeps_negative_m);
  const int first_positive = static_cast<int>(coding.keeps_positive_v);
  return {smaller(nearest.m, last_negative | static_cast<int>(~mask_of(moments.m < 0) & 0xFFU)),
          larger(nearest.v, first_positive & static_cast<int>(mask_of(moments.v > 0)))};
}

QS_HOST_DEVICE Moments multipliers_for(Moments absmax) {
  return {reciprocal_or_zero(absmax.m), reciprocal_or_zero(absmax.v)};
}

QS_HOST_DEVICE Moments widen_absmax(Moments absmax, Moments moments) {
  return {larger(absmax.m, fabsf(moments.m)), larger(absmax.v, fabsf(moments.v))};
}

// `multipliers` are those of the block's absmax, from multipliers_for().
QS_HOST_DEVICE MomentCodes encode_dynamic(const StateCoding& coding, Moments moments, Moments multipliers) {
  return keep_off_zero(coding, moments,
                       {dynamic_code(Sign::both, moments.m * multipliers.m),
                        dynamic_code(Sign::positive, moments.v * multipliers.v)});
}

QS_HOST_DEVICE Moments decode_dynamic(MomentCodes codes, Moments absmax) {
  return {dynamic_value(Sign::both, codes.m) * absmax.m, dynamic_value(Sign::positive, codes.v) * absmax.v};
}

// The smallest and the largest m and v of a tensor. The default is the empty range.
struct MomentRanges {
  Moments low{FLT_MAX, FLT_MAX};
  Moments high{-FLT_MAX, -FLT_MAX};
};

// Adding zero turns -0 into 0, so that the result does not depend on the order of merging.
QS_HOST_DEVICE void merge(MomentRanges& ranges, const MomentRanges& other) {
  ranges.low = {smaller(ranges.low.m, other.low.m) + 0.0F, smaller(ranges.low.v, other.low.v) + 0.0F};
  ranges.high = {larger(ranges.high.m, other.high.m) + 0.0F, larger(ranges.high.v, other.high.v) + 0.0F};
}

// 256 evenly spaced levels, starting at `low`.
struct LinearGrid {
  float low;
  float step;
  float divisor;  // the step, or 1 where that is zero
};

constexpr float kLinearLastCode = 255.0F;

QS_HOST_DEVICE LinearGrid linear_grid(float low, float high) {
  const float step = saturate(high - low) / kLinearLastCode;
  return {low, step, step == 0 ? 1.0F : step};
}

struct LinearGrids {
  LinearGrid m;
  LinearGrid v;
};

QS_HOST_DEVICE LinearGrids linear_grids(const MomentRanges& ranges) {
  return {linear_grid(ranges.low.m, ranges.high.m), linear_grid(ranges.low.v, ranges.high.v)};
}

// The value must be within the grid's range.
QS_HOST_DEVICE int linear_code(const LinearGrid& grid, float value) {
  return static_cast<int>(rintf(smaller((value - grid.low) / grid.divisor, kLinearLastCode)));
}

QS_HOST_DEVICE float linear_value(const LinearGrid& grid, int code) {
  return saturate(grid.low + static_cast<float>(code) * grid.step);
}

QS_HOST_DEVICE MomentCodes encode_linear(const LinearGrids& grids, Moments moments) {
  return {linear_code(grids.m, moments.m), linear_code(grids.v, moments.v)};
}

// Rounds up with a chance equal to the fraction. The draws are uniform between 0 and 1.
QS_HOST_DEVICE MomentCodes encode_linear(const LinearGrids& grids, Moments moments, Moments draws) {
  const auto code_of = [](const LinearGrid& grid, float value, float draw) {
    return static_cast<int>(smaller((value - grid.low) / grid.divisor + draw, kLinearLastCode));
  };
  return {code_of(grids.m, moments.m, draws.m), code_of(grids.v, moments.v, draws.v)};
}

QS_HOST_DEVICE Moments decode_linear(const LinearGrids& grids, MomentCodes codes) {
  return {linear_value(grids.m, codes.m), linear_value(grids.v, codes.v)};
}

QS_HOST_DEVICE MomentCodes load_codes(const AdamState& state, std::uint64_t index) {
  return {static_cast<const std::uint8_t*>(state.m)[index], static_cast<const std::uint8_t*>(state.v)[index]};
}

QS_HOST_DEVICE void store_codes(const AdamState& state, std::uint64_t index, MomentCodes codes) {
  static_cast<std::uint8_t*>(state.m)[index] = static_cast<std::uint8_t>(codes.m);
  static_cast<std::uint8_t*>(state.v)[index] = static_cast<std::uint8_t>(codes.v);
}

}  // namespace quantscope::math
