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

// A magnitude, and the segment of a table that holds it.
struct TablePlace {
  Floats magnitude;
  Ints segment;  // in the low three bits
};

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
    // Both forms round 0.9 times the position once.
    const Floats along = HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
                             ? hn::MulSub(hn::BitCast(kFloats, fraction), splat(0.9F), splat(0.9F))
                             : splat(0.9F) * (hn::BitCast(kFloats, fraction) - splat(1));
    Floats value = tops_.at_low_bits(hn::ShiftRight<23>(bits)) * (splat(0.1F) + along);
    if constexpr (kHasSigns) value = hn::CopySignToAbs(value, signed_rank);
    return hn::IfThenElse(as_float == splat(math::kDynamicLastCode), splat(1), value);
  }

  // The nearest entry of each lane. A few lanes are too close to a boundary to tell, and need the scalar
  // encoder.
  struct Estimate {
    Ints rank;       // kRankBias plus the entry's rank, or for the unsigned table its code
    Ints certainty;  // zero in those lanes, and otherwise positive
  };
  static constexpr int kRankBias = 0x8700;  // the exponent of kFixedPoint, shifted with the rank

  // `normalised` holds values divided by their absmax. For the unsigned table, none may be negative.
  [[nodiscard]] HWY_INLINE TablePlace locate(Floats normalised) const {
    const Floats magnitude = kHasSigns ? hn::Abs(normalised) : normalised;
    // A float's bits are roughly linear in its logarithm. This line maps the j-th edge between segments to
    // cell j.
    const Floats biased = hn::MulAdd(hn::ConvertTo(kFloats, hn::BitCast(kInts, magnitude)),
                                     splat(0.3148F * 0x1p-23F), splat(kRoundingBias - 34));
    const Ints cell = hn::BitCast(kInts, hn::Max(biased, splat(kRoundingBias)));
    return {magnitude, count_where(cell, magnitude > edges_.at_low_bits(cell))};
  }

  [[nodiscard]] HWY_INLINE Estimate estimate(TablePlace place) const {
    const auto [magnitude, segment] = place;
    const Floats line = hn::MulAdd(magnitude, slopes_.at_low_bits(segment), offsets_.at_low_bits(segment));
    const Ints fixed = hn::BitCast(kInts, hn::Min(line, ceilings_.at_low_bits(segment)));
    // A tie at an edge between decades goes down, which for a negative value is away from zero. Where a float
    // can lie on an edge, the line below it passes a whole number there, so the ceiling must not hide that.
    return {hn::ShiftRight<15>(fixed),
            hn::And(hn::BitCast(kInts, line), hn::Set(kInts, 0x8000 - 2 * kMargin))};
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

// Decodes 64 codes at once, on processors that can look up bytes in tables of 128. It takes less than half
// the operations of DynamicTable::decode().
class BytePlanes {
 public:
  static constexpr std::size_t kAtOnce = 64;

  explicit BytePlanes(math::Sign sign) {
    for (int code = 0; code < math::kDynamicCodes; ++code) {
      for (unsigned byte = 0; byte < 4; ++byte)
        planes_[byte][code] =
            static_cast<std::uint8_t>(math::bits_of(math::dynamic_value(sign, code)) >> (8 * byte));
    }
    // Interleaving works within each 128 bits, so the codes are shuffled beforehand to make up for that.
    for (std::size_t place = 0; place < kAtOnce; ++place)
      order_[place] = static_cast<std::uint8_t>(place % 16 / 4 * 16 + place / 16 * 4 + place % 4);
  }

#if HWY_TARGET == HWY_AVX3
  // Writes the entries of whole groups of kAtOnce codes, and returns how many it has written.
  std::size_t decode(const std::uint8_t* codes, std::size_t count, float* out) const {
    return __builtin_cpu_supports("avx512vbmi") ? decode_groups(codes, count / kAtOnce * kAtOnce, out) : 0;
  }

 private:
  [[gnu::target("avx512f,avx512bw,avx512vbmi")]] HWY_NOINLINE std::size_t decode_groups(
      const std::uint8_t* codes, std::size_t count, float* HWY_RESTRICT out) const {
    for (std::size_t i = 0; i < count; i += kAtOnce) {
      const __m512i stored = _mm512_loadu_si512(codes + i);
      const __m512i index = _mm512_permutex2var_epi8(stored, _mm512_load_si512(order_.data()), stored);
      const __mmask64 is_upper = _mm512_movepi8_mask(index);
      __m512i
          bytes[4];  // NOLINT(modernize-avoid-c-arrays): a template's argument loses the vector's attributes
      QS_UNROLL_LOOP
      for (std::size_t byte = 0; byte < 4; ++byte) {
        // Each lookup leaves the index in the lanes that it skips, so the two halves need no blend.
        const auto* table = reinterpret_cast<const __m512i*>(planes_[byte].data());
        const __m512i lower =
            _mm512_mask2_permutex2var_epi8(table[0], index, _knot_mask64(is_upper), table[1]);
        bytes[byte] = _mm512_mask2_permutex2var_epi8(table[2], lower, is_upper, table[3]);
      }
      const __m512i first_low = _mm512_unpacklo_epi8(bytes[0], bytes[1]);
      const __m512i first_high = _mm512_unpacklo_epi8(bytes[2], bytes[3]);
      const __m512i second_low = _mm512_unpackhi_epi8(bytes[0], bytes[1]);
      const __m512i second_high = _mm512_unpackhi_epi8(bytes[2], bytes[3]);
      _mm512_storeu_si512(out + i, _mm512_unpacklo_epi16(first_low, first_high));
      _mm512_storeu_si512(out + i + 16, _mm512_unpackhi_epi16(first_low, first_high));
      _mm512_storeu_si512(out + i + 32, _mm512_unpacklo_epi16(second_low, second_high));
      _mm512_storeu_si512(out + i + 48, _mm512_unpackhi_epi16(second_low, second_high));
    }
    return count;
  }
#else
  static std::size_t decode(const std::uint8_t* /*codes*/, std::size_t /*count*/, float* /*out*/) {
    return 0;
  }

 private:
#endif

  alignas(64) std::array<std::array<std::uint8_t, math::kDynamicCodes>, 4> planes_{};
  alignas(64) std::array<std::uint8_t, kAtOnce> order_{};
};

}  // namespace quantscope::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
