// The signed dynamic 8-bit table: 0, 1 and, for decade d = 0..6, 2^d even steps of either sign. Sorted,
// so code 127 is zero and code 255 is one.
#pragma once

#include "engine/math/portable.h"

namespace quantscope::math {

constexpr int kDynamicZeroCode = 127;
constexpr int kDynamicLastCode = 255;

// 10^(decade - 6)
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

QS_HOST_DEVICE float signed_dynamic_value(int code) {
  if (code == kDynamicZeroCode) return 0.0F;
  if (code == kDynamicLastCode) return 1.0F;
  const int rank = code > kDynamicZeroCode ? code - kDynamicZeroCode : kDynamicZeroCode - code;
  const int decade = static_cast<int>(bits_of(static_cast<float>(rank)) >> 23U) - 127;  // floor(log2)
  const int steps = 1 << decade;
  const float position = (static_cast<float>(rank - steps) + 0.5F) / static_cast<float>(steps);
  const float magnitude = dynamic_decade_top(decade) * (0.1F + 0.9F * position);
  return code > kDynamicZeroCode ? magnitude : -magnitude;
}

// The nearest entry, the lower one on a tie.
QS_HOST_DEVICE int signed_dynamic_code(float value) {
  const float magnitude = smaller(fabsf(value), 1.0F);
  int decade = 6;
  while (decade > 0 && magnitude < dynamic_decade_top(decade - 1)) --decade;
  const int steps = 1 << decade;
  const float position = larger(magnitude / dynamic_decade_top(decade) - 0.1F, 0.0F) / 0.9F;
  const int rank = steps + smaller(static_cast<int>(position * static_cast<float>(steps)), steps - 1);

  // That estimate is off by at most one entry, at the edges of a decade.
  const int code = value < 0 ? kDynamicZeroCode - rank : kDynamicZeroCode + rank;
  const float entry = signed_dynamic_value(code);
  if (value > entry) return signed_dynamic_value(code + 1) - value < value - entry ? code + 1 : code;
  return code > 0 && value - signed_dynamic_value(code - 1) <= entry - value ? code - 1 : code;
}

}  // namespace quantscope::math
