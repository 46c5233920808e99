// The two dynamic 8-bit tables. Each holds, in ascending order, 0, 1 and evenly spaced entries within each of
// seven decades. In decade d, the signed table has 2^d entries of either sign and the unsigned table has
// 2^(d+1). Zero has code 127 in the signed table and code 0 in the unsigned one.
#pragma once

#include "engine/math/portable.h"

namespace quantscope::math {

// Selects the signed or the unsigned table.
enum class Sign : std::uint8_t { both, positive };

constexpr int kDynamicCodes = 256;
constexpr int kDynamicLastCode = 255;
constexpr int kDynamicDecades = 7;

QS_HOST_DEVICE constexpr int dynamic_zero_code(Sign sign) {
  return sign == Sign::both ? 127 : 0;
}

// Returns the number k of positive entries in a decade. By magnitude, they have the ranks from k to 2k - 1.
QS_HOST_DEVICE constexpr int dynamic_steps(Sign sign, int decade) {
  return (sign == Sign::both ? 1 : 2) << decade;
}

QS_HOST_DEVICE constexpr int dynamic_code_of_rank(Sign sign, int rank) {
  return sign == Sign::both ? 127 + rank : rank - 1;
}

// Returns 10^(decade - 6), the upper end of a decade from 0 to 6.
QS_HOST_DEVICE float dynamic_decade_top(int decade) {
  switch (decade) {
    case 0: return 1e-6F;
    case 1: return 1e-5F;
    case 2: return 1e-4F;
    case 3: return 1e-3F;
    case 4: return 1e-2F;
    case 5: return 1e-1F;
    default: return 1.0F;
  }
}

// Returns the entry for a code from 0 to 255.
QS_HOST_DEVICE float dynamic_value(Sign sign, int code) {
  const int zero = dynamic_zero_code(sign);
  if (code == zero) return 0.0F;
  if (code == kDynamicLastCode) return 1.0F;
  const int rank = sign == Sign::positive ? code + 1 : code > zero ? code - zero : zero - code;
  const int power = static_cast<int>(bits_of(static_cast<float>(rank)) >> 23U) - 127;  // floor(log2)
  const int steps = 1 << power;
  const float position = (static_cast<float>(rank - steps) + 0.5F) / static_cast<float>(steps);
  const float magnitude =
      dynamic_decade_top(sign == Sign::both ? power : power - 1) * (0.1F + 0.9F * position);
  return code > zero ? magnitude : -magnitude;
}

// Returns the largest float that is no nearer to the next entry than to this one.
QS_HOST_DEVICE float dynamic_boundary(Sign sign, int code) {
  if (code == kDynamicLastCode) return FLT_MAX;
  const double middle =
      (static_cast<double>(dynamic_value(sign, code)) + static_cast<double>(dynamic_value(sign, code + 1))) /
      2;
  const auto rounded = static_cast<float>(middle);
  return static_cast<double>(rounded) > middle ? nextafterf(rounded, -FLT_MAX) : rounded;
}

// Returns the code of the nearest entry, or of the lower one on a tie.
QS_HOST_DEVICE int dynamic_code(Sign sign, float value) {
  if (sign == Sign::positive && value <= 0) return 0;
  const float magnitude = smaller(fabsf(value), 1.0F);
  int decade = kDynamicDecades - 1;
  while (decade > 0 && magnitude < dynamic_decade_top(decade - 1)) --decade;
  const int steps = dynamic_steps(sign, decade);
  const float position = larger(magnitude / dynamic_decade_top(decade) - 0.1F, 0.0F) / 0.9F;
  const int rank = steps + smaller(static_cast<int>(position * static_cast<float>(steps)), steps - 1);

  // That estimate is off by at most one entry. Sums of two floats this close are exact as doubles.
  const int code = dynamic_code_of_rank(sign, value < 0 ? -rank : rank);
  const double entry = dynamic_value(sign, code);
  const double twice = 2 * static_cast<double>(value);
  if (twice > 2 * entry)
    return twice > entry + static_cast<double>(dynamic_value(sign, code + 1)) ? code + 1 : code;
  return code > 0 && twice <= entry + static_cast<double>(dynamic_value(sign, code - 1)) ? code - 1 : code;
}

}  // namespace quantscope::math
