// One value to its code and back. Integer codes are signed; codebook codes index the levels.
#pragma once

#include "engine/math/block_scale.h"

namespace quantscope::math {

QS_HOST_DEVICE int integer_code(float value, float scale, Rounding rounding) {
  const float steps = clamp_magnitude(value / scale, kInt8Limit);
  return static_cast<int>(rounding == Rounding::even ? rintf(steps) : roundf(steps));
}

// The nearest level, the lower one on a tie.
QS_HOST_DEVICE int codebook_code(float normalised, const Codebook& codebook) {
  int code = 0;
  for (int step = kCodebookSize / 2; step > 0; step /= 2) {
    code += normalised > codebook.midpoints[code + step - 1] ? step : 0;
  }
  return code;
}

// `value` is finite. `codebook` is the coding's own, or a copy of it in faster memory.
QS_HOST_DEVICE int encode(const Coding& coding, const Codebook& codebook, float value, float encode_scale) {
  const float clipped = clamp_magnitude(value, coding.clip);
  if (coding.family == Family::integer) return integer_code(clipped, encode_scale, coding.rounding);
  return codebook_code(clipped * encode_scale, codebook);
}

QS_HOST_DEVICE float decode(const Coding& coding, const Codebook& codebook, int code, float decode_scale) {
  const float level = coding.family == Family::integer ? static_cast<float>(code) : codebook.levels[code];
  return saturate(level * decode_scale);
}

QS_HOST_DEVICE int encode(const Coding& coding, float value, float encode_scale) {
  return encode(coding, coding.codebook, value, encode_scale);
}

QS_HOST_DEVICE float decode(const Coding& coding, int code, float decode_scale) {
  return decode(coding, coding.codebook, code, decode_scale);
}

QS_HOST_DEVICE std::uint8_t pack_nibbles(int first, int second, NibbleOrder order) {
  return static_cast<std::uint8_t>(order == NibbleOrder::high_first ? first << 4 | second
                                                                    : second << 4 | first);
}

QS_HOST_DEVICE int load_code(const Coding& coding, const std::uint8_t* codes, std::uint64_t index) {
  if (coding.family == Family::integer) return static_cast<std::int8_t>(codes[index]);
  const bool high = (index % 2 == 0) == (coding.nibbles == NibbleOrder::high_first);
  return high ? codes[index / 2] >> 4 : codes[index / 2] & 0xF;
}

}  // namespace quantscope::math
