// Encodes and decodes Adam's dynamic tables on whole vectors. It computes within each decade instead of
// searching, and needs no gather if a register holds eight floats. It is included once for each vector
// target.
#if defined(QUANTSCOPE_VECTOR_DYNAMIC_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QUANTSCOPE_VECTOR_DYNAMIC_INL_H
#undef QUANTSCOPE_VECTOR_DYNAMIC_INL_H
#else
#define QUANTSCOPE_VECTOR_DYNAMIC_INL_H
#endif

#include "engine/backends/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace quantscope::cpu::HWY_NAMESPACE {

// The signed table, which stores m, or the unsigned table, which stores v.
template <math::Sign kSign>
class DynamicTable {
 public:
  DynamicTable() : DynamicTable(Lines()) {}

  // Returns exactly the same floats as math::dynamic_value().
  [[nodiscard]] HWY_INLINE Floats decode(Ints code) const {
    const Floats as_float = hn::ConvertTo(kFloats, code);
    const Floats signed_rank = as_float - splat(math::dynamic_code_of_rank(kSign, 0));
    // In the float rank + 1/2, the exponent gives the decade and the fraction gives the position within it.
    const Ints bits =
        hn::BitCast(kInts, kHasSigns ? hn::Abs(signed_rank) + splat(0.5F) : as_float + splat(1.5F));
    const Ints fraction = hn::OrAnd(hn::BitCast(kInts, splat(1)), bits, hn::Set(kInts, 0x7FFFFF));
    const Floats position = hn::BitCast(kFloats, fraction) - splat(1);
    Floats value = tops_.at_low_bits(hn::ShiftRight<23>(bits)) * (splat(0.1F) + splat(0.9F) * position);
    if constexpr (kHasSigns) value = hn::CopySignToAbs(value, signed_rank);
    return hn::IfThenElse(as_float == splat(math::kDynamicLastCode), splat(1), value);
  }

  // The nearest entry of each lane. A few lanes are too close to a boundary to tell, and need the scalar
  // encoder.
  struct Estimate {
    Ints rank;  // kRankBias plus the entry's rank, or for the unsigned table its code
    Choice is_unsure;
  };
  static constexpr int kRankBias = 0x8700;  // the exponent of kFixedPoint, shifted with the rank

  // `normalised` holds values divided by their absmax. For the unsigned table, none may be negative.
  [[nodiscard]] HWY_INLINE Estimate estimate(Floats normalised) const {
    const Floats magnitude = kHasSigns ? hn::Abs(normalised) : normalised;
    // A float's bits are roughly linear in its logarithm. This line maps the j-th edge between segments to
    // cell j.
    const Floats biased = hn::MulAdd(hn::ConvertTo(kFloats, hn::BitCast(kInts, magnitude)),
                                     splat(0.3148F * 0x1p-23F), splat(kRoundingBias - 34));
    const Ints cell = hn::BitCast(kInts, hn::Max(biased, splat(kRoundingBias)));
    const Floats edge = edges_.at_low_bits(cell);
    const Ints segment = count_where(cell, magnitude > edge);
    const Floats line = hn::MulAdd(magnitude, slopes_.at_low_bits(segment), offsets_.at_low_bits(segment));
    const Ints fixed = hn::BitCast(kInts, hn::Min(line, ceilings_.at_low_bits(segment)));
    const Choice is_near_whole =
        hn::RebindMask(kFloats, hn::And(fixed, hn::Set(kInts, 0x8000 - 2 * kMargin)) == hn::Zero(kInts));
    // A tie at an edge goes down, which for a negative value is away from zero.
    return {hn::ShiftRight<15>(fixed), kHasSigns ? hn::Or(is_near_whole, magnitude == edge) : is_near_whole};
  }

 private:
  static constexpr bool kHasSigns = kSign == math::Sign::both;
  // Adding this to a rank leaves 15 bits of fraction. All rounding errors together stay under kMargin units
  // of the last of those bits.
  static constexpr double kFixedPoint = 256;
  static constexpr int kMargin = 4;

  // The table is cut into eight segments: the decades, with zero in the first, and then the entry 1. Within
  // each segment, the rank is a linear function of the magnitude.
  struct Lines {
    std::array<float, 8> tops{};
    std::array<float, 8> edges{};
    std::array<float, 8> slopes{};
    std::array<float, 8> offsets{};
    std::array<float, 8> ceilings{};

    Lines() {
      const double margin = kMargin * 0x1p-15;
      const double base = kFixedPoint - (kHasSigns ? 0 : 1);
      for (int decade = 0; decade < math::kDynamicDecades; ++decade) {
        const int steps = math::dynamic_steps(kSign, decade);
        const double top = math::dynamic_decade_top(decade);
        tops[(decade + (kHasSigns ? 127 : 128)) % 8] = static_cast<float>(top);
        edges[decade] = math::dynamic_boundary(kSign, math::dynamic_code_of_rank(kSign, 2 * steps - 1));
        slopes[decade] = static_cast<float>(steps / (0.9 * top));
        offsets[decade] = static_cast<float>(base + steps * 8.0 / 9 + margin);
        ceilings[decade] = static_cast<float>(base + 2 * steps - 0.5);
      }
      offsets[7] = ceilings[7] = ceilings[6] + 1;
      // The first decade has one or two entries, so one line can run through its boundary with zero as well.
      const double first = math::dynamic_boundary(kSign, math::dynamic_zero_code(kSign));
      const double slope = 1 / (kHasSigns ? 2 * first : math::dynamic_boundary(kSign, 1) - first);
      slopes[0] = static_cast<float>(slope);
      offsets[0] = static_cast<float>(kFixedPoint + 1 - slope * first + margin);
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
};

}  // namespace quantscope::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
