// Computes a block's scale from its extent, and stores and loads scales.
#pragma once

#include "engine/math/coding.h"
#include "engine/math/dynamic_table.h"
#include "engine/math/floats.h"

namespace quantscope::math {

// One block's scale, in the forms that encoding, decoding and storing need.
struct alignas(16) BlockScale {
  float encode;          // a divisor where divides() says so, and otherwise a multiplier
  float decode;          // what a level is multiplied by
  float zero;            // the zero point, in the affine family
  std::uint32_t stored;  // the bits that are stored, without the zero point
};

// True if encoding divides by the scale, and false if it multiplies by the reciprocal. The two round
// differently, so each format does what the library that defines it does.
QS_HOST_DEVICE bool divides(const Coding& coding) {
  return coding.family != Family::codebook &&
         (coding.storage == ScaleStorage::f32 || coding.storage == ScaleStorage::f16);
}

QS_HOST_DEVICE float largest_code(const Coding& coding) {
  return static_cast<float>((1 << (coding.family == Family::affine ? coding.bits : coding.bits - 1)) - 1);
}

QS_HOST_DEVICE float round_to_whole(float value, Rounding rounding) {
  return rounding == Rounding::even ? rintf(value) : roundf(value);
}

QS_HOST_DEVICE float group_absmax_of(const CodingArgs& coding, std::uint64_t block) {
  return coding.group_absmax[(coding.group_phase + block) / kBlocksPerScaleGroup];
}

QS_HOST_DEVICE std::uint32_t encode_scale(const CodingArgs& coding, float scale, std::uint64_t block) {
  if (coding.storage == ScaleStorage::f32) return bits_of(scale);
  if (coding.storage == ScaleStorage::f16 || coding.family != Family::codebook)
    return from_float<Half>(scale).bits;
  const float normalised = (scale - coding.scale_offset) * reciprocal_or_zero(group_absmax_of(coding, block));
  return static_cast<std::uint32_t>(dynamic_code(Sign::both, normalised));
}

QS_HOST_DEVICE float decode_scale(const CodingArgs& coding, std::uint32_t stored, std::uint64_t block) {
  if (coding.storage == ScaleStorage::f32) return float_from_bits(stored);
  if (coding.family == Family::minifloat && coding.storage != ScaleStorage::f16) {
    if (coding.storage == ScaleStorage::none) return 1;
    if (coding.storage == ScaleStorage::e4m3)
      return coding.tensor_scale * minifloat_value(Minifloat(), stored);
    return float_from_bits(larger(smaller(stored, 254U) << 23U, 1U << 22U));  // 2^-127 is subnormal
  }
  if (coding.storage == ScaleStorage::f16 || coding.family != Family::codebook)
    return to_float(Half{static_cast<std::uint16_t>(stored)});
  const float centred = dynamic_value(Sign::both, static_cast<int>(stored)) * group_absmax_of(coding, block);
  return saturate(centred + coding.scale_offset);
}

// Spreads the extent over `steps` steps. Codes are chosen under the scale as it is stored, so if that
// underflows, every value gets the code for zero.
QS_HOST_DEVICE BlockScale dividing_scale(const CodingArgs& coding, Extent extent, float steps) {
  const float span = extent.above + extent.below;
  const bool overflows = coding.family == Family::affine && !is_finite(span);
  const float step =
      larger(overflows ? extent.above / steps + extent.below / steps : span / steps, coding.scale_floor);
  const std::uint32_t stored = encode_scale(coding, step == 0 ? 1.0F : step, 0);
  const float decode = decode_scale(coding, stored, 0);
  const float divisor = decode == 0 ? INFINITY : decode;
  // If a half-precision scale has saturated, the zero point is computed from the true step, so that it still
  // divides the codes in the ratio of the negative range to the positive one.
  const float unit = coding.storage == ScaleStorage::f16 && step > 65504 ? step : divisor;
  const float zero = coding.family == Family::affine
                         ? round_to_whole(smaller(extent.below / unit, steps), coding.rounding)
                         : 0;
  return {divisor, decode, zero, stored};
}

// The extent may be negative if a search has chosen it.
QS_HOST_DEVICE BlockScale codebook_scale(const CodingArgs& coding, float extent, std::uint64_t block) {
  const std::uint32_t stored = encode_scale(coding, extent, block);
  return {1.0F / copysignf(larger(fabsf(extent), 1e-38F), extent), decode_scale(coding, stored, block), 0,
          stored};
}

QS_HOST_DEVICE BlockScale power_scale(const CodingArgs& coding, float absmax) {
  const std::uint32_t exponent_of_largest = (bits_of(coding.minifloat.largest) >> 23U) - 127;
  const std::uint32_t ratio = bits_of(absmax / coding.minifloat.largest);
  const std::uint32_t stored = coding.storage == ScaleStorage::power_floor
                                   ? larger(bits_of(absmax) >> 23U, exponent_of_largest) - exponent_of_largest
                               : ratio <= 1U << 22U ? 0
                                                    : (ratio + 0x7FFFFFU) >> 23U;
  return {float_from_bits((254 - stored) << 23U), decode_scale(coding, stored, 0), 0, stored};
}

QS_HOST_DEVICE BlockScale e4m3_scale(const CodingArgs& coding, float absmax) {
  const Minifloat e4m3;
  const float ratio = finite_or_zero(absmax / coding.minifloat.largest / coding.tensor_scale);
  const std::uint32_t stored = minifloat_code(e4m3, larger(ratio, e4m3.least_normal()));
  return {finite_or_zero(1.0F / coding.tensor_scale / minifloat_value(e4m3, stored)),
          decode_scale(coding, stored, 0), 0, stored};
}

// `extent` is that of the values before clipping. `block` counts from the first block of the kernel call.
QS_HOST_DEVICE BlockScale block_scale(const CodingArgs& coding, Extent extent, std::uint64_t block) {
  extent = {smaller(extent.above, coding.clip),
            coding.family == Family::affine ? smaller(extent.below, coding.clip) : 0};
  if (coding.family == Family::codebook) return codebook_scale(coding, extent.above, block);
  if (coding.family != Family::minifloat) return dividing_scale(coding, extent, largest_code(coding));
  if (divides(coding)) return dividing_scale(coding, extent, coding.minifloat.largest);
  if (coding.storage == ScaleStorage::none) return {1, 1, 0, 0};
  return coding.storage == ScaleStorage::e4m3 ? e4m3_scale(coding, extent.above)
                                              : power_scale(coding, extent.above);
}

// `scales` must be aligned for the type of a scale. Affine scales, each of which is followed by its zero
// point, are written byte by byte and need no alignment.
QS_HOST_DEVICE void store_scale(const Coding& coding, void* scales, std::uint64_t block, std::uint32_t stored,
                                float zero) {
  const std::uint64_t size = bytes_per_scale(coding);
  if (coding.family == Family::affine) {
    std::uint8_t* bytes = static_cast<std::uint8_t*>(scales) + block * size;
    for (std::uint64_t i = 0; i + 1 < size; ++i) bytes[i] = static_cast<std::uint8_t>(stored >> (8 * i));
    bytes[size - 1] = static_cast<std::uint8_t>(zero);
  } else if (size == 4) {
    static_cast<std::uint32_t*>(scales)[block] = stored;
  } else if (size == 2) {
    static_cast<std::uint16_t*>(scales)[block] = static_cast<std::uint16_t>(stored);
  } else if (size == 1) {
    static_cast<std::uint8_t*>(scales)[block] = static_cast<std::uint8_t>(stored);
  }
}

// The result can only be used for decoding, because its `encode` is not set.
QS_HOST_DEVICE BlockScale load_scale(const CodingArgs& coding, const void* scales, std::uint64_t block) {
  const std::uint64_t size = bytes_per_scale(coding);
  BlockScale scale{};
  if (coding.family == Family::affine) {
    const std::uint8_t* bytes = static_cast<const std::uint8_t*>(scales) + block * size;
    for (std::uint64_t i = 0; i + 1 < size; ++i) scale.stored |= std::uint32_t{bytes[i]} << (8 * i);
    scale.zero = bytes[size - 1];
  } else if (size == 4) {
    scale.stored = static_cast<const std::uint32_t*>(scales)[block];
  } else if (size == 2) {
    scale.stored = static_cast<const std::uint16_t*>(scales)[block];
  } else if (size == 1) {
    scale.stored = static_cast<const std::uint8_t*>(scales)[block];
  }
  scale.decode = decode_scale(coding, scale.stored, block);
  return scale;
}

}  // namespace quantscope::math
