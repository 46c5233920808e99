// Floats of a sign, an exponent and a fraction, in at most 16 bits. Narrowing rounds to nearest even and
// saturates, so no code for infinity or NaN is ever given.
#pragma once

#include "engine/math/portable.h"

namespace quantscope::math {

struct Minifloat {
  unsigned exponent_bits = 4;
  unsigned fraction_bits = 3;
  float largest = 448;  // the largest finite value; any codes above it stand for infinity or NaN

  [[nodiscard]] QS_HOST_DEVICE unsigned magnitude_bits() const { return exponent_bits + fraction_bits; }
  [[nodiscard]] QS_HOST_DEVICE unsigned dropped_bits() const { return 23 - fraction_bits; }
  // The difference of the two exponent biases, in float32's exponent field.
  [[nodiscard]] QS_HOST_DEVICE std::uint32_t rebias() const {
    return (128U - (1U << (exponent_bits - 1))) << 23U;
  }
  [[nodiscard]] QS_HOST_DEVICE float least_normal() const { return float_from_bits(rebias() + (1U << 23U)); }
  // Returns a float whose neighbours are as far apart as the subnormal values, so that adding it rounds to
  // them.
  [[nodiscard]] QS_HOST_DEVICE float subnormal_anchor() const {
    return float_from_bits(rebias() + ((dropped_bits() + 1) << 23U));
  }
};

// `value` is not NaN.
QS_HOST_DEVICE std::uint32_t minifloat_code(const Minifloat& type, float value) {
  const float magnitude = smaller(fabsf(value), type.largest);
  const std::uint32_t bits = bits_of(magnitude) - type.rebias();
  const unsigned dropped = type.dropped_bits();
  const std::uint32_t normal = (bits + (1U << (dropped - 1)) - 1 + ((bits >> dropped) & 1U)) >> dropped;
  const std::uint32_t subnormal =
      bits_of(magnitude + type.subnormal_anchor()) - bits_of(type.subnormal_anchor());
  return (bits_of(value) >> 31U) << type.magnitude_bits() |
         (magnitude < type.least_normal() ? subnormal : normal);
}

QS_HOST_DEVICE float minifloat_value(const Minifloat& type, std::uint32_t code) {
  const std::uint32_t low = code & ((1U << type.magnitude_bits()) - 1);
  const float subnormal = float_from_bits(bits_of(type.subnormal_anchor()) + low) - type.subnormal_anchor();
  const std::uint32_t normal = smaller((low << type.dropped_bits()) + type.rebias(), bits_of(type.largest));
  return float_from_bits((code >> type.magnitude_bits()) << 31U |
                         (low >> type.fraction_bits == 0 ? bits_of(subnormal) : normal));
}

}  // namespace quantscope::math
