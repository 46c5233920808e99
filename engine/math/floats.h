// Conversions between float32 and the other stored float types. Narrowing rounds to nearest even and
// saturates. There are no branches, so loops over these vectorise.
#pragma once

#include "engine/math/portable.h"

namespace quantscope::math {

struct Half {
  std::uint16_t bits;
};

struct BFloat16 {
  std::uint16_t bits;
};

QS_HOST_DEVICE float to_float(float value) {
  return value;
}

// Beyond float32's range this gives infinity, which is then counted as non-finite.
QS_HOST_DEVICE float to_float(double value) {
  return static_cast<float>(value);
}

QS_HOST_DEVICE float to_float(BFloat16 value) {
  return float_from_bits(std::uint32_t{value.bits} << 16U);
}

QS_HOST_DEVICE float to_float(Half value) {
  const std::uint32_t sign = (value.bits & 0x8000U) << 16U;
  const std::uint32_t magnitude = value.bits & 0x7FFFU;
  const std::uint32_t subnormal = bits_of(static_cast<float>(static_cast<int>(magnitude)) * 0x1p-24F);
  const std::uint32_t rebias = magnitude >= 0x7C00U ? 224U << 23U : 112U << 23U;
  const std::uint32_t is_subnormal = magnitude < 0x0400U ? ~0U : 0U;
  return float_from_bits(sign | (subnormal & is_subnormal) | (((magnitude << 13U) + rebias) & ~is_subnormal));
}

// Converts a float32, which must be finite, to the stored type T.
template <class T>
QS_HOST_DEVICE T from_float(float value) {
  return static_cast<T>(value);
}

template <>
QS_HOST_DEVICE BFloat16 from_float<BFloat16>(float value) {
  const std::uint32_t bits = bits_of(value);
  const std::uint32_t magnitude = smaller(bits & 0x7FFFFFFFU, 0x7F7F0000U);
  const std::uint32_t rounded = magnitude + 0x7FFFU + ((magnitude >> 16U) & 1U);
  return {static_cast<std::uint16_t>(((bits & 0x80000000U) | rounded) >> 16U)};
}

template <>
QS_HOST_DEVICE Half from_float<Half>(float value) {
  const std::uint32_t bits = bits_of(value);
  const std::uint32_t magnitude = smaller(bits & 0x7FFFFFFFU, 0x477FE000U);  // 65504
  // Floats near 0.5 are 2^-24 apart, as subnormal halves are, so the addition does the rounding.
  const std::uint32_t subnormal = bits_of(float_from_bits(magnitude) + 0.5F) - bits_of(0.5F);
  const std::uint32_t normal = (magnitude - (112U << 23U) + 0xFFFU + ((magnitude >> 13U) & 1U)) >> 13U;
  const std::uint32_t is_subnormal = magnitude < (113U << 23U) ? ~0U : 0U;
  const std::uint32_t sign = (bits >> 16U) & 0x8000U;
  return {static_cast<std::uint16_t>(sign | (subnormal & is_subnormal) | (normal & ~is_subnormal))};
}

}  // namespace quantscope::math
