// From a block's absmax to the scale that is stored, and back.
#pragma once

#include "engine/math/coding.h"
#include "engine/math/dynamic_table.h"
#include "engine/math/floats.h"

namespace quantscope::math {

constexpr float kInt8Limit = 127.0F;

struct BlockScale {
  float encode;          // integer family: the divisor; codebook family: the multiplier
  float decode;          // what a level is multiplied by
  std::uint32_t stored;  // in the low bytes_per_scale() bytes
};

QS_HOST_DEVICE float integer_scale(float absmax, float floor) {
  const float scale = larger(absmax / kInt8Limit, floor);
  return scale == 0 ? 1.0F : scale;
}

QS_HOST_DEVICE float codebook_multiplier(float absmax) {
  return 1.0F / larger(absmax, 1e-38F);
}

QS_HOST_DEVICE float group_absmax_of(const Coding& coding, std::uint64_t block) {
  return coding.group_absmax[(coding.group_phase + block) / kBlocksPerScaleGroup];
}

QS_HOST_DEVICE std::uint32_t encode_scale(const Coding& coding, float scale, std::uint64_t block) {
  if (coding.storage == ScaleStorage::f32) return bits_of(scale);
  if (coding.storage == ScaleStorage::f16) return from_float<Half>(scale).bits;
  const float normalised = (scale - coding.scale_offset) * reciprocal_or_zero(group_absmax_of(coding, block));
  return static_cast<std::uint32_t>(dynamic_code(Sign::both, normalised));
}

QS_HOST_DEVICE float decode_scale(const Coding& coding, std::uint32_t stored, std::uint64_t block) {
  if (coding.storage == ScaleStorage::f32) return float_from_bits(stored);
  if (coding.storage == ScaleStorage::f16) return to_float(Half{static_cast<std::uint16_t>(stored)});
  const float centred = dynamic_value(Sign::both, static_cast<int>(stored)) * group_absmax_of(coding, block);
  return saturate(centred + coding.scale_offset);
}

// `absmax` is of the unclipped values; `block` counts from the start of the run.
QS_HOST_DEVICE BlockScale block_scale(const Coding& coding, float absmax, std::uint64_t block) {
  const float range = smaller(absmax, coding.clip);
  if (coding.family == Family::integer) {
    const float scale = integer_scale(range, coding.scale_floor);
    return {scale, scale, bits_of(scale)};
  }
  const std::uint32_t stored = encode_scale(coding, range, block);
  return {codebook_multiplier(range), decode_scale(coding, stored, block), stored};
}

// `scales` is aligned for the type that it stores.
QS_HOST_DEVICE void store_scale(ScaleStorage storage, void* scales, std::uint64_t block,
                                std::uint32_t stored) {
  if (storage == ScaleStorage::f32) {
    static_cast<std::uint32_t*>(scales)[block] = stored;
  } else if (storage == ScaleStorage::f16) {
    static_cast<std::uint16_t*>(scales)[block] = static_cast<std::uint16_t>(stored);
  } else {
    static_cast<std::uint8_t*>(scales)[block] = static_cast<std::uint8_t>(stored);
  }
}

QS_HOST_DEVICE float load_scale(const Coding& coding, const void* scales, std::uint64_t block) {
  if (coding.storage == ScaleStorage::f32) {
    return decode_scale(coding, static_cast<const std::uint32_t*>(scales)[block], block);
  }
  if (coding.storage == ScaleStorage::f16) {
    return decode_scale(coding, static_cast<const std::uint16_t*>(scales)[block], block);
  }
  return decode_scale(coding, static_cast<const std::uint8_t*>(scales)[block], block);
}

}  // namespace quantscope::math
