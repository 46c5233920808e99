// engine/math/codes.h on whole vectors: one class per family. Included once for each vector target.
#if defined(QUANTSCOPE_VECTOR_GRIDS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QUANTSCOPE_VECTOR_GRIDS_INL_H
#undef QUANTSCOPE_VECTOR_GRIDS_INL_H
#else
#define QUANTSCOPE_VECTOR_GRIDS_INL_H
#endif

#include "engine/compute/cpu/vectors-inl.h"
#include "engine/math/block_scale.h"

HWY_BEFORE_NAMESPACE();
namespace quantscope::cpu::HWY_NAMESPACE {

HWY_INLINE Floats steps_in(Floats values, Floats scale) {
  return clamp_magnitude(hn::Div(values, scale), splat(math::kInt8Limit));
}

template <math::Rounding kRounding>
class IntegerGrid {
 public:
  explicit IntegerGrid(const math::Coding& /*coding*/) {}

  [[nodiscard]] HWY_INLINE Floats nearest_level(Floats values, Floats scale) const {
    const Floats steps = steps_in(values, scale);
    if constexpr (kRounding == math::Rounding::even) return hn::Round(steps);
    return round_away(steps);
  }

  // In the low byte.
  [[nodiscard]] HWY_INLINE Ints code(Floats values, Floats scale) const {
    // The addition rounds halves to even by itself.
    const Floats level =
        kRounding == math::Rounding::even ? steps_in(values, scale) : nearest_level(values, scale);
    return hn::BitCast(kInts, hn::Add(level, splat(kRoundingBias)));
  }

  [[nodiscard]] HWY_INLINE Floats level_of(const std::uint8_t* codes) const {
    const hn::Rebind<std::int8_t, FloatTag> bytes;
    return hn::ConvertTo(kFloats,
                         hn::PromoteTo(kInts, hn::LoadU(bytes, reinterpret_cast<const std::int8_t*>(codes))));
  }
};

// Sees the sixteen levels as eight pairs, so that every table fits an AVX2 register.
class CodebookGrid {
 public:
  explicit CodebookGrid(const math::Coding& coding)
      : between_pairs_(coding.codebook.midpoints + 1, 2),
        within_pair_(coding.codebook.midpoints, 2),
        lower_(coding.codebook.levels, 2),
        upper_(coding.codebook.levels + 1, 2) {}

  [[nodiscard]] HWY_INLINE Floats nearest_level(Floats values, Floats multiplier) const {
    const Floats normalised = hn::Mul(values, multiplier);
    const Ints pair = pair_of(normalised);
    return hn::IfThenElse(hn::Gt(normalised, within_pair_.at(pair)), upper_.at(pair), lower_.at(pair));
  }

  [[nodiscard]] HWY_INLINE Ints code(Floats values, Floats multiplier) const {
    const Floats normalised = hn::Mul(values, multiplier);
    const Ints pair = pair_of(normalised);
    return count_where(hn::Add(pair, pair), hn::Gt(normalised, within_pair_.at(pair)));
  }

  [[nodiscard]] HWY_INLINE Floats level_of(const std::uint8_t* codes) const {
    const Ints code = load_bytes(codes);
    const Ints pair = hn::And(hn::ShiftRight<1>(code), hn::Set(kInts, 7));
    const auto is_upper = hn::RebindMask(kFloats, hn::TestBit(code, hn::Set(kInts, 1)));
    return hn::IfThenElse(is_upper, upper_.at(pair), lower_.at(pair));
  }

 private:
  // The line 4.47 u + 3, rounded, puts NF4's j-th boundary between pairs in cell j, so one comparison
  // replaces a search. A codebook with other boundaries needs a line of its own, or the search.
  [[nodiscard]] HWY_INLINE Ints pair_of(Floats normalised) const {
    const Floats biased =
        hn::MulAdd(hn::Max(normalised, splat(-0.75F)), splat(4.47F), splat(kRoundingBias + 3));
    const Ints cell = hn::And(hn::BitCast(kInts, biased), hn::Set(kInts, 7));
    return count_where(cell, hn::Gt(normalised, between_pairs_.at(cell)));
  }

  EightEntries between_pairs_;
  EightEntries within_pair_;
  EightEntries lower_;
  EightEntries upper_;
};

}  // namespace quantscope::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
