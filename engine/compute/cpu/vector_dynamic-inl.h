// The dynamic tables on whole vectors, by arithmetic on their decades: no search, and no gather where a
// register holds eight floats. Included once for each vector target.
#if defined(QUANTSCOPE_VECTOR_DYNAMIC_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QUANTSCOPE_VECTOR_DYNAMIC_INL_H
#undef QUANTSCOPE_VECTOR_DYNAMIC_INL_H
#else
#define QUANTSCOPE_VECTOR_DYNAMIC_INL_H
#endif

#include "engine/compute/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace quantscope::cpu::HWY_NAMESPACE {

template <math::Sign kSign>
class DynamicTable {
 public:
  DynamicTable() : DynamicTable(Lines()) {}

  // The very floats of math::dynamic_value.
  [[nodiscard]] HWY_INLINE Floats decode(Ints code) const {
    const Floats as_float = hn::ConvertTo(kFloats, code);
    const Floats signed_rank = as_float - splat(math::dynamic_code_of_rank(kSign, 0));
    // Of rank + 1/2, the exponent names the decade and the fraction is the position in it.
    const Ints bits = hn::BitCast(kInts, (kHasSigns ? hn::Abs(signed_rank) : signed_rank) + splat(0.5F));
    const Ints fraction = hn::OrAnd(hn::BitCast(kInts, splat(1)), bits, hn::Set(kInts, 0x7FFFFF));
    const Floats position = hn::BitCast(kFloats, fraction) - splat(1);
    Floats value = tops_.at(hn::And(hn::ShiftRight<23>(bits), hn::Set(kInts, 7))) *
                   (splat(0.1F) + splat(0.9F) * position);
    if constexpr (kHasSigns) value = hn::CopySignToAbs(value, signed_rank);
    return hn::IfThenElse(as_float == splat(math::kDynamicLastCode), splat(1), value);
  }

  // The nearest entry, in the low byte, but for the few lanes that are too close to a boundary to tell.
  struct Estimate {
    Ints rank;  // plus kRankBias; of the unsigned table, the code
    Choice is_unsure;
  };
  static constexpr int kRankBias = 0x8700;  // the exponent of kFixedPoint, shifted with the rank

  [[nodiscard]] HWY_INLINE Estimate estimate(Floats normalised) const {
    // This is still coded as zero, and keeps the cell within the tables.
    const Floats magnitude = hn::Max(kHasSigns ? hn::Abs(normalised) : normalised, splat(1.3e-7F));
    // A float's bits follow its logarithm. This line puts the j-th edge between segments in cell j.
    const Floats biased = hn::MulAdd(hn::ConvertTo(kFloats, hn::BitCast(kInts, magnitude)),
                                     splat(0.3148F * 0x1p-23F), splat(kRoundingBias - 33));
    const Ints cell = hn::And(hn::BitCast(kInts, biased), hn::Set(kInts, 7));
    const Floats edge = edges_.at(cell);
    const Ints segment = count_where(cell, magnitude > edge);
    const Ints fixed = hn::BitCast(
        kInts,
        hn::Min(hn::MulAdd(magnitude, slopes_.at(segment), offsets_.at(segment)), ceilings_.at(segment)));
    const auto is_near_whole = hn::And(fixed, hn::Set(kInts, 0x8000 - 2 * kMargin)) == hn::Zero(kInts);
    return {count_where(hn::ShiftRight<15>(fixed), normalised > splat(below_one_)),
            hn::Or(hn::RebindMask(kFloats, is_near_whole), magnitude == edge)};
  }

 private:
  static constexpr bool kHasSigns = kSign == math::Sign::both;
  // Added to a rank, this leaves it 15 bits of fraction. All the roundings together stay under kMargin of
  // them.
  static constexpr double kFixedPoint = 256;
  static constexpr int kMargin = 4;

  // Segment 0 is the code for zero, and the others are the decades. In each, the rank is a line.
  struct Lines {
    std::array<float, 8> tops{};
    std::array<float, 8> edges{};
    std::array<float, 8> slopes{};
    std::array<float, 8> offsets{};
    std::array<float, 8> ceilings{};

    Lines() {
      const double base = kFixedPoint - (kHasSigns ? 0 : 1);
      offsets[0] = ceilings[0] = kFixedPoint + 0.5;
      edges[7] = FLT_MAX;
      for (int decade = 0; decade < math::kDynamicDecades; ++decade) {
        const int steps = math::dynamic_steps(kSign, decade);
        const double top = math::dynamic_decade_top(decade);
        tops[(decade + (kHasSigns ? 127 : 128)) % 8] = static_cast<float>(top);
        edges[decade] = math::dynamic_boundary(kSign, math::dynamic_code_of_rank(kSign, steps) - 1);
        slopes[decade + 1] = static_cast<float>(steps / (0.9 * top));
        offsets[decade + 1] = static_cast<float>(base + steps * 8.0 / 9 + kMargin * 0x1p-15);
        ceilings[decade + 1] = static_cast<float>(base + 2 * steps - 0.5);
      }
    }
  };

  explicit DynamicTable(const Lines& lines)
      : tops_(lines.tops.data()),
        edges_(lines.edges.data()),
        slopes_(lines.slopes.data()),
        offsets_(lines.offsets.data()),
        ceilings_(lines.ceilings.data()) {}

  EightEntries tops_;
  EightEntries edges_;
  EightEntries slopes_;
  EightEntries offsets_;
  EightEntries ceilings_;
  float below_one_ = math::dynamic_boundary(kSign, math::kDynamicLastCode - 1);
};

}  // namespace quantscope::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
