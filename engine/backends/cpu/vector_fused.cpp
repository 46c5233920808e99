// The vector implementation of FusedKernels.
#include <algorithm>
#include <bit>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/backends/cpu/vector_fused.cpp"
#include <hwy/foreach_target.h>

#include "engine/backends/cpu/vector_grids-inl.h"
#include "engine/backends/cpu/vector_sums-inl.h"

HWY_BEFORE_NAMESPACE();
namespace quantscope::cpu::HWY_NAMESPACE {
namespace {

#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3

using std::size_t;
constexpr size_t kFusedBlock = 64;
constexpr hn::RebindToUnsigned<FloatTag> kWords;
constexpr int kLargestFloatBits = 0x7F7FFFFF;

// Returns a vector whose lane i is the largest lane of vector_of(first + i). Reducing kLanes vectors together
// takes a third of the operations that reducing each by itself does.
template <size_t kCount = kLanes, class VectorOf>
HWY_INLINE auto largest_of_each(const VectorOf& vector_of, size_t first = 0) {
  if constexpr (kCount == 1) {
    return vector_of(first);
  } else {
    const auto low = largest_of_each<kCount / 2>(vector_of, first);
    const auto high = largest_of_each<kCount / 2>(vector_of, first + kCount / 2);
    const hn::DFromV<std::remove_const_t<decltype(low)>> tag;
    return hn::Max(hn::ConcatEven(tag, high, low), hn::ConcatOdd(tag, high, low));
  }
}

// Finds the absmax of blocks, and whether any of their values is zero.
template <class T>
class BlockScan {
 public:
  HWY_INLINE BlockScan() : least_(hn::Set(kTag, hwy::LimitsMax<Lane>())) {}

  // The largest lane of the result is the bits of the block's absmax.
  HWY_INLINE Ints magnitudes(const T* block) {
    Vector largest = at(block, 0);
    Vector least = largest;
    QS_UNROLL_LOOP
    for (size_t i = hn::MaxLanes(kTag); i < kFusedBlock; i += hn::MaxLanes(kTag)) {
      largest = hn::Max(largest, at(block, i));
      least = hn::Min(least, at(block, i));
    }
    least_ = hn::Min(least_, least);
    const Ints bits = hn::BitCast(kInts, largest);
    if constexpr (!kIsBrain) return bits;
    return hn::Max(hn::And(bits, hn::Set(kInts, 0x7FFF0000)), hn::ShiftLeft<16>(bits));
  }
  [[nodiscard]] HWY_INLINE bool met_zero() const { return !hn::AllFalse(kTag, least_ == hn::Zero(kTag)); }

 private:
  // The magnitudes of bf16 are compared as they are, twice as many at a time.
  static constexpr bool kIsBrain = std::is_same_v<T, math::BFloat16>;
  using Lane = std::conditional_t<kIsBrain, std::int16_t, std::int32_t>;
  static constexpr hn::Repartition<Lane, FloatTag> kTag{};
  using Vector = hn::Vec<hn::Repartition<Lane, FloatTag>>;

  static HWY_INLINE Vector at(const T* block, size_t i) {
    if constexpr (kIsBrain) {
      return hn::And(hn::LoadU(kTag, reinterpret_cast<const Lane*>(block + i)), hn::Set(kTag, 0x7FFF));
    } else {
      return magnitude_bits(load_widened(block + i));
    }
  }

  Vector least_;
};

#if HWY_TARGET == HWY_AVX3
// Cuts the range from -1 to 1 into 31 cells, none of which holds two boundaries between levels. A value's
// cell and one comparison then give its level.
class CellGrid {
 public:
  explicit CellGrid(const math::Coding& coding) {
    const math::Codebook& book = coding.codebook;
    std::array<float, 32> boundaries{};
    std::array<float, 32> levels{};
    int rank = 0;
    for (int cell = 0; cell < 32; ++cell) {
      levels[cell] = book.levels[rank];
      const bool holds_one = rank + 1 < book.size && hn::GetLane(hn::And(cell_of(splat(book.midpoints[rank])),
                                                                         hn::Set(kInts, 31))) == cell;
      boundaries[cell] = holds_one ? book.midpoints[rank++] : INFINITY;
    }
    fits_ = rank + 1 == book.size;
    boundaries_ = {load(boundaries.data()), load(&boundaries[16])};
    levels_ = {load(levels.data()), load(&levels[16])};
  }

  [[nodiscard]] bool fits() const { return fits_; }
  [[nodiscard]] HWY_INLINE Floats nearest_level(Floats values, Floats multiplier) const {
    const Floats normalised = values * multiplier;
    const Ints cell = cell_of(normalised);
    return look_up(levels_, count_where(cell, normalised > look_up(boundaries_, cell)));
  }

 private:
  using Table = std::array<Floats, 2>;

  static HWY_INLINE Ints cell_of(Floats normalised) {
    return hn::BitCast(kInts, hn::MulAdd(normalised, splat(15), splat(kRoundingBias + 15)));
  }
  static HWY_INLINE Floats look_up(const Table& table, Ints index) {
    return {_mm512_permutex2var_ps(table[0].raw, index.raw, table[1].raw)};
  }

  Table boundaries_;
  Table levels_;
  bool fits_;
};
#endif

// Sums whole blocks of a piece that begins at `values`. `ahead` is the same place in the next piece.
template <bool kHasZeros, class Grid, class T>
HWY_INLINE math::ShortSums sum_blocks(const Grid& grid, const T* values, const T* ahead, const Piece& piece,
                                      size_t begin, size_t end) {
  LaneSums sums;
  for (size_t first = begin; first < end; first += kFusedBlock) {
    const Floats encode = splat(piece.encode_scale[first / kFusedBlock]);
    const Floats decode = splat(piece.decode_scale[first / kFusedBlock]);
    QS_UNROLL_LOOP
    for (size_t i = 0; i < kFusedBlock; i += kLanes) {
      if (i * sizeof(T) % 64 == 0) __builtin_prefetch(ahead + first + i);
      const Floats x = load_widened(values + first + i);
      sums.add<true, kHasZeros>(x, grid.nearest_level(x, encode) * decode);
    }
  }
  math::ShortSums total = sums.total();
  if (!kHasZeros) total.nonzero = static_cast<std::uint32_t>(end - begin);
  return total;
}

// It cuts its sums at the same places as the general kernel.
template <class Grid, class T>
HWY_NOINLINE bool measure_rows(const Grid grid, const T* values, Count count, const math::CodingArgs& coding,
                               RowCut cut, Piece& piece, math::ErrorSums* row) {
  const CodingKernels& general = coding_kernels();
  std::fill_n(row, cut.rows_touched(count), math::ErrorSums{});
  Count left_in_row = cut.columns - cut.first_column;
  piece.block = kFusedBlock;
  for (Count start = 0; start < count; start += kPieceValues) {
    piece.count = std::min(kPieceValues, count - start);
    const T* own = values + start;
    const size_t last = piece.count / kFusedBlock - 1;
    BlockScan<T> scan;
    for (size_t first = 0; first <= last; first += kLanes) {
      const Ints absmax = largest_of_each(
          [&](size_t block) HWY_ATTR { return scan.magnitudes(own + std::min(block, last) * kFusedBlock); },
          first);
      if (!hn::AllFalse(kInts, absmax > hn::Set(kInts, kLargestFloatBits))) return false;
      store(hn::BitCast(kFloats, absmax), &piece.above[first]);
    }
    general.find_scales(piece, coding, start / kFusedBlock);
    const T* ahead = values + std::min(start + kPieceValues, count - piece.count);
    const bool has_zeros = scan.met_zero();
    for (size_t begin = 0, end = 0; begin < piece.count; begin = end) {
      end = begin + std::min({left_in_row, piece.count - begin, general.longest_sum});
      const math::ShortSums sums = has_zeros ? sum_blocks<true>(grid, own, ahead, piece, begin, end)
                                             : sum_blocks<false>(grid, own, ahead, piece, begin, end);
      if (!math::is_precise(sums)) return false;
      math::merge(*row, sums);
      left_in_row -= end - begin;
      if (left_in_row > 0) continue;
      ++row;
      left_in_row = cut.columns;
    }
  }
  return true;
}

bool measure_fused(const Values& values, const math::CodingArgs& coding, RowCut cut, Piece& piece,
                   math::ErrorSums* rows) {
  if (coding.block != kFusedBlock || (values.count | cut.columns | cut.first_column) % kFusedBlock != 0 ||
      coding.clip < FLT_MAX || coding.known.above >= 0 || coding.chosen != nullptr)
    return false;
  const auto measure_on = [&](const auto& grid) HWY_ATTR {
    return visit_dtype(values.dtype, [&]<class T>(T) HWY_ATTR {
      if constexpr (std::is_same_v<T, double>) {
        return false;
      } else {
        return measure_rows(grid, static_cast<const T*>(values.data), values.count, coding, cut, piece, rows);
      }
    });
  };
  if (coding.family == math::Family::integer && coding.rounding == math::Rounding::even)
    return measure_on(IntegerGrid<math::Rounding::even>(coding));
  if (coding.family != math::Family::codebook || !LineGrid::fits(coding)) return false;
#if HWY_TARGET == HWY_AVX3
  const CellGrid cells(coding);
  return cells.fits() && measure_on(cells);
#else
  return measure_on(LineGrid(coding));
#endif
}

constexpr size_t kQ4Values = 32;
constexpr size_t kQ4Bytes = 18;

// Writes the value of largest magnitude, with its sign, of each of kLanes blocks. Those after `last` repeat
// it.
template <class T>
HWY_INLINE bool find_extremes(const T* values, size_t last, float* extremes) {
  // As signed integers the largest bits are the greatest value, and as unsigned ones the most negative.
  const auto largest_as = [&](auto tag) HWY_ATTR {
    return hn::BitCast(kInts, largest_of_each([&](size_t block) HWY_ATTR {
                         const T* own = values + std::min(block, last) * kQ4Values;
                         auto largest = hn::BitCast(tag, load_widened(own));
                         QS_UNROLL_LOOP
                         for (size_t i = kLanes; i < kQ4Values; i += kLanes)
                           largest = hn::Max(largest, hn::BitCast(tag, load_widened(own + i)));
                         return largest;
                       }));
  };
  const Ints above = hn::Max(largest_as(kInts), hn::Zero(kInts));
  const Ints lowest = largest_as(kWords);
  const Ints below = hn::Max(hn::Xor(lowest, hn::SignBit(kInts)), hn::Zero(kInts));
  if (!hn::AllFalse(kInts, hn::Max(above, below) > hn::Set(kInts, kLargestFloatBits))) return false;
  store(hn::BitCast(kFloats, hn::IfThenElse(below > above, lowest, above)), extremes);
  // Of two extremes with opposite signs, the first counts.
  std::array<std::uint8_t, 8> ties{};
  hn::StoreMaskBits(kInts, hn::And(above == below, above > hn::Zero(kInts)), ties.data());
  for (unsigned lanes = ties[0] | ties[1] << 8U; lanes != 0; lanes &= lanes - 1) {
    const size_t block = std::countr_zero(lanes);
    const T* value = values + std::min(block, last) * kQ4Values;
    while (fabsf(math::to_float(*value)) != extremes[block]) ++value;
    extremes[block] = math::to_float(*value);
  }
  return true;
}

template <class T>
HWY_NOINLINE bool encode_q4_0_from(const T* values, Count blocks, std::uint8_t* out) {
  const hn::Rebind<hwy::float16_t, FloatTag> half_tag;
  for (Count first = 0; first < blocks; first += kLanes) {
    const size_t count = std::min<Count>(kLanes, blocks - first);
    std::array<float, kLanes> multipliers;
    std::array<hwy::float16_t, kLanes> scales;
    if (!find_extremes(values, count - 1, multipliers.data())) return false;
    const Floats steps = load(multipliers.data()) * splat(-0.125F);
    hn::StoreU(hn::DemoteTo(half_tag, clamp_magnitude(steps, splat(65504))), half_tag, scales.data());
    store(finite_or_zero(splat(1) / steps), multipliers.data());
    for (size_t block = 0; block < count; ++block, values += kQ4Values, out += kQ4Bytes) {
      const auto codes_at = [&](size_t i) HWY_ATTR {
        if (i * sizeof(T) % 64 == 0) __builtin_prefetch(values + i + kPieceValues / 2);
        const Floats code =
            hn::Min(load_widened(values + i) * splat(multipliers[block]) + splat(8.5F), splat(15));
#if HWY_TARGET == HWY_AVX3
        return Ints{_mm512_maskz_cvttps_epi32(0xFFFF, code.raw)};
#else
        return Ints{_mm256_cvttps_epi32(code.raw)};
#endif
      };
      std::memcpy(out, &scales[block], sizeof scales[block]);
      QS_UNROLL_LOOP
      for (size_t i = 0; i < kQ4Values / 2; i += kLanes)
        store_low_bytes(hn::Or(codes_at(i), hn::ShiftLeft<4>(codes_at(i + kQ4Values / 2))), out + 2 + i);
    }
  }
  return true;
}

bool encode_q4_0(const Values& values, std::uint8_t* blocks) {
  return visit_dtype(values.dtype, [&]<class T>(T) HWY_ATTR {
    if constexpr (std::is_same_v<T, double>) {
      return false;
    } else {
      return encode_q4_0_from(static_cast<const T*>(values.data), values.count / kQ4Values, blocks);
    }
  });
}

constexpr FusedKernels kFusedKernels = {measure_fused, encode_q4_0};

#else

constexpr FusedKernels kFusedKernels = {
    [](const Values&, const math::CodingArgs&, RowCut, Piece&, math::ErrorSums*) { return false; },
    [](const Values&, std::uint8_t*) { return false; }};

#endif

}  // namespace

const FusedKernels& fused_kernels() {
  return kFusedKernels;
}

}  // namespace quantscope::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
