// The vector form of engine/math/codes.h, with a class for each family of formats. It is included once for
// each vector target.
#if defined(QUANTSCOPE_VECTOR_GRIDS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QUANTSCOPE_VECTOR_GRIDS_INL_H
#undef QUANTSCOPE_VECTOR_GRIDS_INL_H
#else
#define QUANTSCOPE_VECTOR_GRIDS_INL_H
#endif

#include "engine/backends/cpu/vectors-inl.h"
#include "engine/math/block_scale.h"

HWY_BEFORE_NAMESPACE();
namespace quantscope::cpu::HWY_NAMESPACE {

// Every grid has two methods. code() returns each value's code in the low bits of its lane, and level_of()
// returns the level of a code that was stored as a `Code`. A grid that restores zero as zero may also have
// nearest_level(), which does both at once.

template <math::Rounding kRounding>
class IntegerGrid {
 public:
  using Code = std::int8_t;

  explicit IntegerGrid(const math::Coding& coding) : limit_(splat(math::largest_code(coding))) {}

  [[nodiscard]] HWY_INLINE Floats nearest_level(Floats values, Floats scale) const {
    const Floats steps = clamp_magnitude(values / scale, limit_);
    if constexpr (kRounding == math::Rounding::even) return hn::Round(steps);
    return round_away(steps);
  }

  [[nodiscard]] HWY_INLINE Ints code(Floats values, Floats scale, Floats /*zero*/) const {
    // The addition rounds halves to even by itself.
    const Floats level = kRounding == math::Rounding::even ? clamp_magnitude(values / scale, limit_)
                                                           : nearest_level(values, scale);
    return hn::BitCast(kInts, level + splat(kRoundingBias));
  }

  [[nodiscard]] HWY_INLINE Floats level_of(Ints code, Floats /*zero*/) const {
    return hn::ConvertTo(kFloats, code);
  }

 private:
  Floats limit_;
};

// Unsigned integer codes with a zero point.
class AffineGrid {
 public:
  using Code = std::uint8_t;

  explicit AffineGrid(const math::Coding& coding)
      : limit_(splat(math::largest_code(coding))), rounds_away_(coding.rounding == math::Rounding::away) {}

  [[nodiscard]] HWY_INLINE Ints code(Floats values, Floats scale, Floats zero) const {
    const Floats steps = clamp_magnitude(values / scale, limit_);
    const Floats code = (rounds_away_ ? round_away(steps) : hn::Round(steps)) + zero;
    return hn::BitCast(kInts, hn::Min(hn::Max(code, splat(0)), limit_) + splat(kRoundingBias));
  }

  [[nodiscard]] HWY_INLINE Floats level_of(Ints code, Floats zero) const {
    return hn::ConvertTo(kFloats, code) - zero;
  }

 private:
  Floats limit_;
  bool rounds_away_;
};

// How to find the pair of levels for a normalised value u. Rounding 4.47 u + 3 maps NF4's j-th boundary
// between pairs to j, so with `line`, one comparison replaces the binary search.
enum class Lookup : std::uint8_t { line, search };
constexpr float kLineSlope = 4.47F;
constexpr float kLineMiddle = 3;

// Holds sixteen rising levels as eight pairs, so that every table fits in an AVX2 register.
template <Lookup kLookup>
class CodebookLevels {
 public:
  explicit CodebookLevels(const math::Codebook& codebook)
      : between_pairs_(codebook.midpoints + 1, 2),
        within_pair_(codebook.midpoints, 2),
        lower_(codebook.levels, 2),
        upper_(codebook.levels + 1, 2) {}

  [[nodiscard]] HWY_INLINE Floats nearest(Floats values, Floats multiplier) const {
    const Floats normalised = values * multiplier;
    const Ints pair = pair_of(normalised);
    return hn::IfThenElse(normalised > within_pair_.at_low_bits(pair), upper_.at_low_bits(pair),
                          lower_.at_low_bits(pair));
  }

  [[nodiscard]] HWY_INLINE Ints rank(Floats normalised) const {
    const Ints pair = hn::And(pair_of(normalised), hn::Set(kInts, 7));
    return count_where(pair + pair, normalised > within_pair_.at(pair));
  }

  [[nodiscard]] HWY_INLINE Floats at(Ints index) const { return from_pairs(lower_, upper_, index); }

  [[nodiscard]] static HWY_INLINE Floats from_pairs(const EightEntries& even, const EightEntries& odd,
                                                    Ints index) {
    const Ints pair = hn::And(hn::ShiftRight<1>(index), hn::Set(kInts, 7));
    return hn::IfThenElse(hn::RebindMask(kFloats, hn::TestBit(index, hn::Set(kInts, 1))), odd.at(pair),
                          even.at(pair));
  }

 private:
  // Returns the index of each value's pair in the low three bits. The other bits are arbitrary.
  [[nodiscard]] HWY_INLINE Ints pair_of(Floats normalised) const {
    if constexpr (kLookup == Lookup::line) {
      const Floats biased = hn::MulAdd(hn::Max(normalised, splat(-0.75F)), splat(kLineSlope),
                                       splat(kRoundingBias + kLineMiddle));
      const Ints cell = hn::BitCast(kInts, biased);
      return count_where(cell, normalised > between_pairs_.at_low_bits(cell));
    }
    Ints pair = hn::Zero(kInts);
    QS_UNROLL_LOOP
    for (int step = 4; step > 0; step /= 2) {
      const Choice is_above = normalised > between_pairs_.at(pair + hn::Set(kInts, step - 1));
      pair = pair + hn::IfThenElseZero(hn::RebindMask(kInts, is_above), hn::Set(kInts, step));
    }
    return pair;
  }

  EightEntries between_pairs_;
  EightEntries within_pair_;
  EightEntries lower_;
  EightEntries upper_;
};

// A fast path for codebooks whose levels rise with their codes, include zero, and suit Lookup::line.
class LineGrid {
 public:
  using Code = std::uint8_t;

  static bool fits(const math::CodingArgs& coding) {
    const math::Codebook& book = coding.codebook;
    bool holds =
        book.size == math::kCodebookSize && book.levels[book.zero_code] == 0 && coding.chosen == nullptr;
    for (int i = 0; i < math::kCodebookSize; ++i) holds = holds && book.codes[i] == i;
    for (int cell = 0; cell < 7; ++cell)
      holds = holds && std::abs(book.midpoints[2 * cell + 1] * kLineSlope + kLineMiddle -
                                static_cast<float>(cell)) < 0.4999F;
    return holds;
  }

  explicit LineGrid(const math::Coding& coding) : levels_(coding.codebook) {}

  [[nodiscard]] HWY_INLINE Floats nearest_level(Floats values, Floats multiplier) const {
    return levels_.nearest(values, multiplier);
  }
  [[nodiscard]] HWY_INLINE Ints code(Floats values, Floats multiplier, Floats /*zero*/) const {
    return levels_.rank(values * multiplier);
  }
  [[nodiscard]] HWY_INLINE Floats level_of(Ints code, Floats /*zero*/) const { return levels_.at(code); }

 private:
  CodebookLevels<Lookup::line> levels_;
};

// The general path, for any codebook.
class CodebookGrid {
 public:
  using Code = std::uint8_t;

  explicit CodebookGrid(const math::Coding& coding)
      : CodebookGrid(coding.codebook, biased_codes(coding.codebook)) {}

  [[nodiscard]] HWY_INLINE Ints code(Floats values, Floats multiplier, Floats /*zero*/) const {
    return hn::BitCast(kInts, Levels::from_pairs(even_codes_, odd_codes_, levels_.rank(values * multiplier)));
  }
  [[nodiscard]] HWY_INLINE Floats level_of(Ints code, Floats /*zero*/) const { return levels_.at(code); }

 private:
  using Levels = CodebookLevels<Lookup::search>;
  using Table = std::array<float, math::kCodebookSize>;

  CodebookGrid(const math::Codebook& codebook, const Table& codes)
      : levels_(codebook), even_codes_(codes.data(), 2), odd_codes_(&codes[1], 2) {}

  static Table biased_codes(const math::Codebook& codebook) {
    Table codes{};
    for (std::size_t i = 0; i < codes.size(); ++i)
      codes[i] = static_cast<float>(codebook.codes[i]) + kRoundingBias;
    return codes;
  }

  Levels levels_;
  EightEntries even_codes_;
  EightEntries odd_codes_;
};

// Floats of up to 16 bits, which round to nearest even and saturate.
template <class StoredCode>
class MinifloatGrid {
 public:
  using Code = StoredCode;

  explicit MinifloatGrid(const math::Coding& coding)
      : largest_(splat(coding.minifloat.largest)),
        least_normal_(splat(coding.minifloat.least_normal())),
        anchor_(splat(coding.minifloat.subnormal_anchor())),
        rebias_(hn::Set(kInts, static_cast<int>(coding.minifloat.rebias()))),
        sign_(hn::Set(kInts, 1 << coding.minifloat.magnitude_bits())),
        dropped_(static_cast<int>(coding.minifloat.dropped_bits())),
        divides_(math::divides(coding)) {}

  [[nodiscard]] HWY_INLINE Ints code(Floats values, Floats scale, Floats /*zero*/) const {
    const Floats scaled = divides_ ? values / scale : values * scale;
    const Floats magnitude = hn::Min(hn::Abs(scaled), largest_);
    const Ints bits = bits_in(magnitude) - rebias_;
    const Ints is_odd = hn::And(hn::ShiftRightSame(bits, dropped_), hn::Set(kInts, 1));
    const Ints normal =
        hn::ShiftRightSame(bits + hn::Set(kInts, (1 << (dropped_ - 1)) - 1) + is_odd, dropped_);
    const Ints subnormal = bits_in(magnitude + anchor_) - bits_in(anchor_);
    return hn::Or(hn::And(hn::ShiftRight<31>(bits_in(scaled)), sign_),
                  hn::IfThenElse(hn::RebindMask(kInts, magnitude < least_normal_), subnormal, normal));
  }

  [[nodiscard]] HWY_INLINE Floats level_of(Ints code, Floats /*zero*/) const {
    const Ints low = hn::And(code, sign_ - hn::Set(kInts, 1));
    const Floats subnormal = hn::BitCast(kFloats, bits_in(anchor_) + low) - anchor_;
    const Floats normal =
        hn::BitCast(kFloats, hn::Min(hn::ShiftLeftSame(low, dropped_) + rebias_, bits_in(largest_)));
    const Floats magnitude = hn::IfThenElse(normal < least_normal_, subnormal, normal);
    return hn::IfThenElse(hn::RebindMask(kFloats, hn::TestBit(code, sign_)), hn::Neg(magnitude), magnitude);
  }

 private:
  static HWY_INLINE Ints bits_in(Floats values) { return hn::BitCast(kInts, values); }

  Floats largest_;
  Floats least_normal_;
  Floats anchor_;
  Ints rebias_;
  Ints sign_;
  int dropped_;
  bool divides_;
};

}  // namespace quantscope::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
