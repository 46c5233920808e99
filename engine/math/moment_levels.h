// The levels in which moments can be stored, in a form that one kernel serves. There are no branches, so
// loops over these vectorise.
//
// A kind of levels has value(code), and near(x), which gives one of the two codes around x. If
// kIsNearExact, that is the nearest. A block's absmax maps to kTop, and a kTop of 0 means that there is no
// scale.
#pragma once

#include "engine/math/adam.h"
#include "engine/math/floats.h"
#include "engine/math/minifloat.h"

// A call would keep a loop from being vectorised.
#define QS_INLINED __attribute__((always_inline)) QS_HOST_DEVICE

namespace quantscope::math {

// The table of dynamic_table.h. With three decades, it is torchao's table of four bits.
template <Sign kSign, int kDecades>
struct DynamicLevels {
  static constexpr bool kIsNearExact = false;
  static constexpr bool kHasSignBit = false;
  static constexpr float kTop = 1;
  static constexpr int kLast = (2 << kDecades) - 1;
  static constexpr int kZero = kSign == Sign::both ? kLast / 2 : 0;
  static constexpr int kFirstPower = kSign == Sign::both ? 0 : 1;  // The first decade has 2^this entries.

  // Decades count down from the one that ends at 1.
  template <int kFrom = 0>
  static QS_INLINED float top_of(int decade) {
    const std::uint32_t own =
        mask_of(decade == kFrom) & bits_of(dynamic_decade_top(kDynamicDecades - 1 - kFrom));
    if constexpr (kFrom + 1 < kDecades) return float_from_bits(own | bits_of(top_of<kFrom + 1>(decade)));
    return float_from_bits(own);
  }

  template <int kFrom = 1>
  static QS_INLINED int decade_of(float magnitude) {
    const auto own = static_cast<int>(magnitude < dynamic_decade_top(kDynamicDecades - 1 - kFrom));
    if constexpr (kFrom + 1 < kDecades) return own + decade_of<kFrom + 1>(magnitude);
    return own;
  }

  static QS_INLINED float value(int code) {
    const auto rank = static_cast<float>(code - kZero + kFirstPower);
    // In the float rank + 1/2, the exponent gives the decade and the fraction gives the position within it.
    const std::uint32_t bits = bits_of(fabsf(rank) + 0.5F);
    const float position = float_from_bits((bits & 0x7FFFFFU) | bits_of(1.0F)) - 1;
    const int power = static_cast<int>(bits >> 23U) - 127;
    const float entry =
        copysignf(top_of(kDecades - 1 + kFirstPower - power) * (0.1F + 0.9F * position), rank);
    return float_from_bits((bits_of(entry) & ~mask_of(code == kZero) & ~mask_of(code == kLast)) |
                           (bits_of(1.0F) & mask_of(code == kLast)));
  }

  static QS_INLINED int near(float x) {
    const float magnitude = fabsf(x);
    const int decade = decade_of(magnitude);
    const float steps =
        float_from_bits(static_cast<std::uint32_t>(127 + kDecades - 1 + kFirstPower - decade) << 23U);
    const float position = larger(magnitude / top_of(decade) - 0.1F, 0.0F) * (steps / 0.9F);
    const int rank = static_cast<int>(steps + smaller(position, steps - 1)) - kFirstPower;
    return x < 0 ? kZero - rank : kZero + rank;
  }
};

// The levels k/16 for k from 1 to 16, of which none is zero.
struct SixteenthLevels {
  static constexpr bool kIsNearExact = true;
  static constexpr bool kHasSignBit = false;
  static constexpr float kTop = 1;
  static constexpr int kLast = 15;

  static QS_INLINED float value(int code) { return static_cast<float>(code + 1) / 16; }
  static QS_INLINED int near(float x) { return larger((static_cast<int>(x * 32) + 1) / 2, 1) - 1; }
};

struct E4m3Levels {
  static constexpr bool kIsNearExact = true;
  static constexpr bool kHasSignBit = true;
  static constexpr float kTop = 448;
  static constexpr int kLast = 0xFF;

  static QS_INLINED float value(int code) { return minifloat_value({}, static_cast<std::uint32_t>(code)); }
  static QS_INLINED int near(float x) { return static_cast<int>(minifloat_code({}, x)); }
};

struct BFloat16Levels {
  static constexpr bool kIsNearExact = true;
  static constexpr bool kHasSignBit = true;
  static constexpr float kTop = 0;
  static constexpr int kLast = 0xFFFF;

  static QS_INLINED float value(int code) { return float_from_bits(static_cast<std::uint32_t>(code) << 16U); }
  static QS_INLINED int near(float x) { return from_float<BFloat16>(x).bits; }
};

// Returns the code of x, which must be finite and within the levels' top. Of the two levels around x, it
// takes the other one if x has come more than `share` of the way to it. So a share of 1/2 gives the nearest
// level, and a uniform one rounds stochastically.
template <class Levels>
QS_INLINED int code_between(float x, float share) {
  const int code = Levels::near(x);
  const float level = Levels::value(code);
  const bool rises = Levels::kHasSignBit ? fabsf(x) > fabsf(level) : x > level;
  const int other = smaller(larger(rises ? code + 1 : code - 1, 0), int{Levels::kLast});
  const float gap = fabsf(Levels::value(other) - level);
  return fabsf(x - level) > share * gap ? other : code;
}

// The levels of m and those of v.
template <class M, class V, unsigned kCodeBits>
struct LevelPair {
  static constexpr unsigned kBits = kCodeBits;
  static constexpr bool kHasScales = M::kTop > 0;

  static QS_INLINED Moments scales_for(Moments absmax) {
    if constexpr (kHasScales) return {absmax.m / M::kTop, absmax.v / V::kTop};
    return {1, 1};
  }

  static QS_INLINED Moments decode(MomentCodes codes, Moments scales) {
    return {M::value(codes.m) * scales.m, V::value(codes.v) * scales.v};
  }

  // The moments must be finite. `draws` are used only for stochastic rounding.
  template <bool kIsStochastic>
  static QS_INLINED MomentCodes encode(const StateCoding& coding, Moments moments, Moments scales,
                                       Moments draws) {
    const MomentCodes codes{code_of<M, kIsStochastic>(moments.m, scales.m, draws.m),
                            code_of<V, kIsStochastic>(moments.v, scales.v, draws.v)};
    if constexpr (kBits == 8 && !M::kHasSignBit) return keep_off_zero(coding, moments, codes);
    return codes;
  }

  static QS_INLINED MomentCodes load(const AdamState& state, std::uint64_t index) {
    return {code_at(state.m, index), code_at(state.v, index)};
  }

  // A byte holds two codes of four bits, with the first in its upper half.
  static QS_INLINED void store(const AdamState& state, std::uint64_t index, MomentCodes codes) {
    put_code(state.m, index, codes.m);
    put_code(state.v, index, codes.v);
  }

 private:
  template <class Levels, bool kIsStochastic>
  static QS_INLINED int code_of(float moment, float scale, float draw) {
    float x = moment;
    if constexpr (kHasScales) x = clamp_magnitude(moment / (scale > 0 ? scale : 1.0F), Levels::kTop);
    if constexpr (!kIsStochastic && Levels::kIsNearExact) return Levels::near(x);
    return code_between<Levels>(x, kIsStochastic ? draw : 0.5F);
  }

  static QS_INLINED int code_at(const void* codes, std::uint64_t index) {
    if constexpr (kBits == 16) return static_cast<const std::uint16_t*>(codes)[index];
    if constexpr (kBits == 8) return static_cast<const std::uint8_t*>(codes)[index];
    return (static_cast<const std::uint8_t*>(codes)[index / 2] >> (index % 2 == 0 ? 4 : 0)) & 15;
  }

  static QS_INLINED void put_code(void* codes, std::uint64_t index, int code) {
    if constexpr (kBits == 16) {
      static_cast<std::uint16_t*>(codes)[index] = static_cast<std::uint16_t>(code);
    } else if constexpr (kBits == 8) {
      static_cast<std::uint8_t*>(codes)[index] = static_cast<std::uint8_t>(code);
    } else {
      std::uint8_t& both = static_cast<std::uint8_t*>(codes)[index / 2];
      both = static_cast<std::uint8_t>(index % 2 == 0 ? code << 4 | (both & 15) : (both & 0xF0) | code);
    }
  }
};

// Calls visit(LevelPair) for any codec but floats and linear.
template <class Visitor>
void with_levels_of(StateCodec codec, const Visitor& visit) {
  switch (codec) {
    case StateCodec::bfloat16: return visit(LevelPair<BFloat16Levels, BFloat16Levels, 16>());
    case StateCodec::nibbles: return visit(LevelPair<DynamicLevels<Sign::both, 3>, SixteenthLevels, 4>());
    case StateCodec::e4m3: return visit(LevelPair<E4m3Levels, E4m3Levels, 8>());
    default:
      return visit(LevelPair<DynamicLevels<Sign::both, kDynamicDecades>,
                             DynamicLevels<Sign::positive, kDynamicDecades>, 8>());
  }
}

}  // namespace quantscope::math
