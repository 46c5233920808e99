// The IQ1, IQ2 and IQ3 types, which we only decode. They code runs of eight or four values as one point of a
// fixed lattice. IQ2 and IQ3 store magnitudes in that way, and signs apart.
#pragma once

#include <bit>
#include <charconv>
#include <initializer_list>
#include <vector>

#include "engine/formats/gguf/block.h"
#include "engine/formats/gguf/lattice_tables.h"

namespace quantscope::gguf {

template <std::size_t kWidth>
using Lattice = std::vector<std::array<float, kWidth>>;
template <std::size_t kCount>
using Words = std::array<std::uint16_t, kCount>;

// Expands one of the tables in lattice_tables.h.
template <std::size_t kWidth>
Lattice<kWidth> make_lattice(std::string_view digits, std::initializer_list<float> levels) {
  constexpr unsigned kBits = 16 / kWidth;
  Lattice<kWidth> points(digits.size() / 4);
  for (std::size_t point = 0; point < points.size(); ++point) {
    const char* own = &digits[4 * point];
    unsigned fields = 0;
    std::from_chars(own, own + 4, fields, 16);
    for (unsigned i = 0; i < kWidth; ++i)
      points[point][i] = levels.begin()[fields >> (kBits * i) & ((1U << kBits) - 1)];
  }
  return points;
}

inline Lattice<8> make_iq2_lattice(std::string_view digits) {
  return make_lattice<8>(digits, {8, 25, 43});
}

inline const Lattice<8>& iq1_lattice() {
  static const Lattice<8> points = make_lattice<8>(kIq1Points, {-1, 0, 1});
  return points;
}

// Most types store seven signs of eight. The last one makes the number of negative values even.
inline unsigned with_eighth_sign(unsigned signs) {
  return (signs & 127U) | (std::popcount(signs & 127U) & 1U) << 7U;
}

// Writes a scaled point. Bit i of `signs` negates coordinate i.
template <std::size_t kWidth>
void put_signed_point(std::array<float, kWidth> point, float step, unsigned signs, float* out) {
  constexpr std::array<unsigned, 8> kBit = {1, 2, 4, 8, 16, 32, 64, 128};
  for (std::size_t i = 0; i < kWidth; ++i)
    out[i] = math::float_from_bits(math::bits_of(step * point[i]) ^ ((signs & kBit[i]) != 0 ? 1U << 31U : 0));
}

// Writes a scaled point of IQ1, whose levels are all shifted up or down by an eighth.
inline void put_shifted_point(std::array<float, 8> point, float step, bool is_down, float* out) {
  const float shift = is_down ? -0.125F : 0.125F;
  for (std::size_t i = 0; i < point.size(); ++i) out[i] = step * (point[i] + shift);
}

template <std::size_t kCount>
unsigned nibble_at(const Bytes<kCount>& bytes, std::size_t index) {
  return bytes[index / 2] >> (index % 2 * 4) & 15U;
}

inline float iq2_step(Half scale, unsigned nibble) {
  return to_float(scale) * (0.5F + static_cast<float>(nibble)) * 0.25F;
}

inline float odd_step(Half scale, unsigned field) {
  return to_float(scale) * static_cast<float>(2 * field + 1);
}

// The signs and the scale of 32 values in an XXS type: four fields of seven signs, and a nibble above them.
struct SignsAndScale {
  Words<2> words;

  [[nodiscard]] unsigned signs(std::size_t run) const {
    return with_eighth_sign((words[0] | unsigned{words[1]} << 16U) >> (7 * run));
  }
  [[nodiscard]] unsigned scale() const { return words[1] >> 12U; }
};

struct Iq2Xxs {
  static constexpr unsigned kValues = 256;

  struct SubBlock {
    Bytes<4> points;
    SignsAndScale fields;
  };
  Half scale;
  std::array<SubBlock, 8> sub_blocks;

  void decode(float* out) const {
    static const Lattice<8> lattice = make_iq2_lattice(kIq2XxsPoints);
    for (const auto& [points, fields] : sub_blocks) {
      const float step = iq2_step(scale, fields.scale());
      for (std::size_t run = 0; run < 4; ++run, out += 8)
        put_signed_point(lattice[points[run]], step, fields.signs(run), out);
    }
  }
};
static_assert(sizeof(Iq2Xxs) == 66);

struct Iq2Xs {
  static constexpr unsigned kValues = 256;

  Half scale;
  Words<32> runs;   // a point in nine bits, and seven signs above it
  Bytes<8> scales;  // a nibble for every 16 values

  void decode(float* out) const {
    static const Lattice<8> lattice = make_iq2_lattice(kIq2XsPoints);
    for (std::size_t run = 0; run < runs.size(); ++run, out += 8) {
      put_signed_point(lattice[runs[run] & 511U], iq2_step(scale, nibble_at(scales, run / 2)),
                       with_eighth_sign(runs[run] >> 9U), out);
    }
  }
};
static_assert(sizeof(Iq2Xs) == 74);

struct Iq2S {
  static constexpr unsigned kValues = 256;

  Half scale;
  Bytes<32> points;
  Bytes<32> signs;
  Bytes<8> top_bits;  // two for each point
  Bytes<8> scales;    // a nibble for every 16 values

  void decode(float* out) const {
    static const Lattice<8> lattice = make_iq2_lattice(kIq2SPoints);
    const Bytes<32> tops = unpack<2, 1>(top_bits);
    for (std::size_t run = 0; run < points.size(); ++run, out += 8) {
      put_signed_point(lattice[points[run] | unsigned{tops[run]} << 8U],
                       iq2_step(scale, nibble_at(scales, run / 2)), signs[run], out);
    }
  }
};
static_assert(sizeof(Iq2S) == 82);

struct Iq3Xxs {
  static constexpr unsigned kValues = 256;

  Half scale;
  Bytes<64> points;
  std::array<SignsAndScale, 8> fields;

  void decode(float* out) const {
    static const Lattice<4> lattice = make_lattice<4>(kIq3XxsPoints, {4, 12, 20, 28, 36, 44, 52, 62});
    const std::uint8_t* point = points.data();
    for (const SignsAndScale& own : fields) {
      const float step = to_float(scale) * (0.5F + static_cast<float>(own.scale())) * 0.5F;
      for (std::size_t run = 0; run < 4; ++run, point += 2, out += 8) {
        put_signed_point(lattice[point[0]], step, own.signs(run), out);
        put_signed_point(lattice[point[1]], step, own.signs(run) >> 4U, out + 4);
      }
    }
  }
};
static_assert(sizeof(Iq3Xxs) == 98);

struct Iq3S {
  static constexpr unsigned kValues = 256;

  Half scale;
  Bytes<64> points;
  Bytes<8> top_bits;  // one for each point
  Bytes<32> signs;
  Bytes<4> scales;  // a nibble for every 32 values

  void decode(float* out) const {
    static const Lattice<4> lattice = make_lattice<4>(kIq3SPoints, {1, 3, 5, 7, 9, 11, 13, 15});
    for (std::size_t sub_block = 0; sub_block < 8; ++sub_block) {
      const float step = odd_step(scale, nibble_at(scales, sub_block));
      for (std::size_t i = 0, run = 8 * sub_block; i < 8; ++i, ++run, out += 4) {
        put_signed_point(lattice[points[run] | (top_bits[sub_block] >> i & 1U) << 8U], step,
                         nibble_at(signs, run), out);
      }
    }
  }
};
static_assert(sizeof(Iq3S) == 110);

struct Iq1S {
  static constexpr unsigned kValues = 256;

  Half scale;
  Bytes<32> points;
  // For 32 values: the top three bits of four points, a scale of three bits, and the direction of the shift.
  Words<8> fields;

  void decode(float* out) const {
    const Lattice<8>& lattice = iq1_lattice();
    const std::uint8_t* point = points.data();
    for (const unsigned own : fields) {
      const float step = odd_step(scale, own >> 12U & 7U);
      for (unsigned run = 0; run < 4; ++run, ++point, out += 8)
        put_shifted_point(lattice[*point | (own >> (3 * run) & 7U) << 8U], step, own >> 15U != 0, out);
    }
  }
};
static_assert(sizeof(Iq1S) == 50);

struct Iq1M {
  static constexpr unsigned kValues = 256;

  Bytes<32> points;
  Bytes<16> fields;  // a nibble for each point: its top three bits, and the direction of the shift
  // Four scales of three bits, each for 16 values, and above them a quarter of the block's own scale.
  Words<4> scales;

  void decode(float* out) const {
    const Lattice<8>& lattice = iq1_lattice();
    Half scale{};
    for (unsigned i = 0; i < 4; ++i) scale.bits |= static_cast<std::uint16_t>(scales[i] >> 12U << (4 * i));
    for (std::size_t run = 0; run < points.size(); ++run, out += 8) {
      const unsigned own = nibble_at(fields, run);
      put_shifted_point(lattice[points[run] | (own & 7U) << 8U],
                        odd_step(scale, scales[run / 8] >> (run / 2 % 4 * 3) & 7U), own > 7, out);
    }
  }
};
static_assert(sizeof(Iq1M) == 56);

}  // namespace quantscope::gguf
