// Encodes and decodes one value, and reads and writes its code. Only the integer family's codes are signed.
#pragma once

#include "engine/math/block_scale.h"

namespace quantscope::math {

// Returns the index of the nearest level among the levels in rising order. A tie goes to the lower level.
QS_HOST_DEVICE int codebook_rank(float normalised, const Codebook& codebook) {
  int rank = 0;
  for (int step = kCodebookSize / 2; step > 0; step /= 2) {
    rank += normalised > codebook.midpoints[rank + step - 1] ? step : 0;
  }
  return rank;
}

// `value` is finite. `codebook` is the coding's own, or a copy of it in faster memory.
QS_HOST_DEVICE int encode(const Coding& coding, const Codebook& codebook, float value,
                          const BlockScale& scale) {
  const float clipped = clamp_magnitude(value, coding.clip);
  if (coding.family == Family::codebook)
    return codebook.codes[codebook_rank(clipped * scale.encode, codebook)];
  if (coding.family == Family::minifloat) {
    return static_cast<int>(
        minifloat_code(coding.minifloat, divides(coding) ? clipped / scale.encode : clipped * scale.encode));
  }
  const float steps =
      round_to_whole(clamp_magnitude(clipped / scale.encode, largest_code(coding)), coding.rounding);
  if (coding.family == Family::integer) return static_cast<int>(steps);
  return static_cast<int>(smaller(larger(steps + scale.zero, 0.0F), largest_code(coding)));
}

QS_HOST_DEVICE float decode(const Coding& coding, const Codebook& codebook, int code,
                            const BlockScale& scale) {
  const float level = coding.family == Family::codebook ? codebook.levels[code]
                      : coding.family == Family::minifloat
                          ? minifloat_value(coding.minifloat, static_cast<std::uint32_t>(code))
                      : coding.family == Family::affine ? static_cast<float>(code) - scale.zero
                                                        : static_cast<float>(code);
  return saturate(level * scale.decode);
}

QS_HOST_DEVICE int encode(const Coding& coding, float value, const BlockScale& scale) {
  return encode(coding, coding.codebook, value, scale);
}

QS_HOST_DEVICE float decode(const Coding& coding, int code, const BlockScale& scale) {
  return decode(coding, coding.codebook, code, scale);
}

QS_HOST_DEVICE std::uint8_t pack_nibbles(int first, int second, NibbleOrder order) {
  return static_cast<std::uint8_t>(order == NibbleOrder::high_first ? first << 4 | second
                                                                    : second << 4 | first);
}

template <unsigned kSlotBits>
QS_HOST_DEVICE int load_code(const Coding& coding, const std::uint8_t* slots, std::uint64_t index) {
  if constexpr (kSlotBits == 16) {
    return slots[2 * index] | slots[2 * index + 1] << 8;
  } else if constexpr (kSlotBits == 8) {
    return coding.family == Family::integer ? int{static_cast<std::int8_t>(slots[index])} : int{slots[index]};
  } else {
    const bool high = (index % 2 == 0) == (coding.nibbles == NibbleOrder::high_first);
    return high ? slots[index / 2] >> 4 : slots[index / 2] & 0xF;
  }
}

inline int load_code(const Coding& coding, const std::uint8_t* slots, std::uint64_t index) {
  if (slot_bits(coding) == 8) return load_code<8>(coding, slots, index);
  return slot_bits(coding) == 4 ? load_code<4>(coding, slots, index) : load_code<16>(coding, slots, index);
}

// Codes must be stored in rising order of `index`. Storing the first nibble of a byte sets the second to the
// code for zero.
inline void store_code(const Coding& coding, std::uint8_t* slots, std::uint64_t index, int code) {
  if (slot_bits(coding) == 4) {
    slots[index / 2] = index % 2 == 0
                           ? pack_nibbles(code, coding.codebook.zero_code, coding.nibbles)
                           : pack_nibbles(load_code(coding, slots, index - 1), code, coding.nibbles);
  } else if (slot_bits(coding) == 8) {
    slots[index] = static_cast<std::uint8_t>(code);
  } else {
    slots[2 * index] = static_cast<std::uint8_t>(code);
    slots[2 * index + 1] = static_cast<std::uint8_t>(code >> 8);
  }
}

}  // namespace quantscope::math
