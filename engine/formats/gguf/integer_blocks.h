// GGUF's types of one scale and evenly spaced levels that we only decode.
#pragma once

#include "engine/formats/gguf/block.h"

namespace quantscope::gguf {

// Writes step * (factor * code - 1) for each code.
template <std::size_t kCount>
void put_codes_from_minus_one(const Bytes<kCount>& codes, int factor, float step, float* out) {
  for (std::size_t i = 0; i < kCount; ++i) out[i] = step * static_cast<float>(factor * codes[i] - 1);
}

// 128 signs, and their scale.
struct Q1_0 {
  static constexpr unsigned kValues = 128;

  Half scale;
  Bytes<16> bits;

  void decode(float* out) const { put_codes_from_minus_one(unpack<1, 1>(bits), 2, to_float(scale), out); }
};
static_assert(sizeof(Q1_0) == 18);

// 64 codes of two bits for the levels -1 to 2, and their scale.
struct Q2_0 {
  static constexpr unsigned kValues = 64;

  Half scale;
  Bytes<16> bits;

  void decode(float* out) const { put_codes_from_minus_one(unpack<2, 1>(bits), 1, to_float(scale), out); }
};
static_assert(sizeof(Q2_0) == 18);

// 256 ternary values. A byte is a fraction of 256 whose leading digits in base 3 are five codes, or four.
struct Tq1_0 {
  static constexpr unsigned kValues = 256;

  Bytes<32> first;
  Bytes<16> second;
  Bytes<4> last;
  Half scale;

  void decode(float* out) const {
    Bytes<kValues> codes;
    std::uint8_t* next = codes.data();
    const auto take_digits = [&next](auto fractions, int digits) {
      for (; digits > 0; --digits) {
        for (std::uint8_t& fraction : fractions) {
          const unsigned tripled = 3U * fraction;
          *next++ = static_cast<std::uint8_t>(tripled >> 8U);
          fraction = static_cast<std::uint8_t>(tripled);
        }
      }
    };
    take_digits(first, 5);
    take_digits(second, 5);
    take_digits(last, 4);
    put_codes_from_minus_one(codes, 1, to_float(scale), out);
  }
};
static_assert(sizeof(Tq1_0) == 54);

// 256 ternary values in two bits each.
struct Tq2_0 {
  static constexpr unsigned kValues = 256;

  Bytes<64> bits;
  Half scale;

  void decode(float* out) const { put_codes_from_minus_one(unpack<2, 32>(bits), 1, to_float(scale), out); }
};
static_assert(sizeof(Tq2_0) == 66);

// 256 signed bytes with a float32 scale.
struct Q8K {
  static constexpr unsigned kValues = 256;

  float scale;
  std::array<std::int8_t, 256> levels;
  std::array<std::int16_t, 16> sums;  // which only ggml's dot products use

  void decode(float* out) const {
    for (const std::int8_t level : levels) *out++ = scale * static_cast<float>(level);
  }
};
static_assert(sizeof(Q8K) == 292);

}  // namespace quantscope::gguf
