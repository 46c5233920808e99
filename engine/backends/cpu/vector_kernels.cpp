#include "engine/backends/cpu/vector_kernels.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/backends/cpu/vector_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "engine/backends/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace quantscope::cpu::HWY_NAMESPACE {
namespace {

using std::size_t;

std::uint32_t checksum(const float* values, Count count) {
  Floats lanes = hn::Zero(kFloats);
  Count i = 0;
#pragma GCC unroll 8
  for (; i + kLanes <= count; i += kLanes) lanes = hn::Xor(lanes, hn::LoadU(kFloats, values + i));
  std::array<float, kLanes> stored{};
  hn::StoreU(lanes, kFloats, stored.data());
  std::uint32_t bits = 0;
  for (const float lane : stored) bits ^= math::bits_of(lane);
  for (; i < count; ++i) bits ^= math::bits_of(values[i]);
  return bits;
}

template <class T>
float widen_from(const T* stored, size_t count, float* out) {
  Ints largest = hn::Zero(kInts);
  size_t i = 0;
#pragma GCC unroll 4
  for (; i + kLanes <= count; i += kLanes) {
    const Floats values = load_widened(stored + i);
    hn::StoreU(values, kFloats, out + i);
    largest = hn::Max(largest, magnitude_bits(values));
  }
  for (size_t rest = i; rest < count; ++rest) out[rest] = math::to_float(stored[rest]);
  return largest_lane(hn::Max(largest, magnitude_bits(first_values(out + i, count - i))));
}

float widen(const Values& stored, float* out) {
  return visit_dtype(stored.dtype, [&]<class T>(T) HWY_ATTR {
    return widen_from(static_cast<const T*>(stored.data), stored.count, out);
  });
}

template <class T>
float largest_of(const T* stored, size_t count) {
  // The hardware prefetches only within a page, so several distant parts of the array are read at once.
  constexpr size_t kStreams = 8;
  Ints largest = hn::Zero(kInts);
  const size_t length = count / (kStreams * kLanes) * kLanes;
  for (size_t i = 0; i < length; i += kLanes) {
#pragma GCC unroll 8
    for (size_t stream = 0; stream < kStreams; ++stream)
      largest = hn::Max(largest, magnitude_bits(load_widened(stored + stream * length + i)));
  }
  for (size_t i = kStreams * length; i < count; ++i)
    largest = hn::Max(largest, magnitude_bits(splat(math::to_float(stored[i]))));
  return largest_lane(largest);
}

float largest_magnitude(const Values& stored) {
  return visit_dtype(stored.dtype, [&]<class T>(T) HWY_ATTR {
    return largest_of(static_cast<const T*>(stored.data), stored.count);
  });
}

void narrow(const float* values, size_t count, DType dtype, void* out) {
  visit_dtype(dtype, [=]<class T>(T) HWY_ATTR {
    for (size_t i = 0; i < count; ++i) static_cast<T*>(out)[i] = math::from_float<T>(values[i]);
  });
}

// Returns the magnitudes' bits as signed integers. Values on the other side of zero come out negative.
template <math::Side kSide>
HWY_INLINE Ints magnitude_bits_on(Floats values) {
  if constexpr (kSide == math::Side::both) return magnitude_bits(values);
  return hn::BitCast(kInts, kSide == math::Side::positive ? values : hn::Neg(values));
}

template <math::Side kSide>
void find_absmax_on(const Piece& piece, float* HWY_RESTRICT absmax) {
  const float* values = piece.values.data();
  for (size_t begin = 0; begin < piece.count; begin += piece.block) {
    const size_t end = std::min(begin + piece.block, piece.count);
    Ints largest = hn::Zero(kInts);
    size_t i = begin;
    const auto at = [&](size_t k)
                        HWY_ATTR { return magnitude_bits_on<kSide>(load(values + i + k * kLanes)); };
    for (; i + 4 * kLanes <= end; i += 4 * kLanes)
      largest = hn::Max(largest, hn::Max(hn::Max(at(0), at(1)), hn::Max(at(2), at(3))));
    for (; i + kLanes <= end; i += kLanes) largest = hn::Max(largest, at(0));
    if (i < end) largest = hn::Max(largest, magnitude_bits_on<kSide>(first_values(values + i, end - i)));
    *absmax++ = largest_lane(largest);
  }
}

void find_absmax(const Piece& piece, math::Side side, float* absmax) {
  using enum math::Side;
  (side == both       ? find_absmax_on<both>
   : side == positive ? find_absmax_on<positive>
                      : find_absmax_on<negative>)(piece, absmax);
}

void look_up_nibbles(const std::uint8_t* bytes, size_t count, bool is_high_first, const float* levels,
                     float* out) {
  const int flip = is_high_first ? 4 : 0;
  size_t i = 0;
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  // Each lane takes the word of its eight codes, and shifts its own code down.
  const Ints shifts =
      hn::Xor(hn::And(hn::ShiftLeft<2>(hn::Iota(kInts, 0)), hn::Set(kInts, 31)), hn::Set(kInts, flip));
  const Floats first_levels = load(levels);
  const Floats last_levels = load(levels + 16 - kLanes);
  const auto word_at = [bytes](size_t at) HWY_ATTR {
    std::int32_t word = 0;
    std::memcpy(&word, bytes + at, sizeof word);
    return hn::Set(kInts, word);
  };
  for (; i + kLanes / 2 <= count; i += kLanes / 2) {
    const Ints words =
        kLanes == 16 ? hn::IfThenElse(hn::FirstN(kInts, 8), word_at(i), word_at(i + 4)) : word_at(i);
    const Ints codes = hn::And(words >> shifts, hn::Set(kInts, 15));
    const auto index = hn::IndicesFromVec(kFloats, hn::And(codes, hn::Set(kInts, kLanes - 1)));
    Floats found = hn::TableLookupLanes(first_levels, index);
    if constexpr (kLanes == 8)
      found = hn::IfThenElse(hn::RebindMask(kFloats, codes > hn::Set(kInts, 7)),
                             hn::TableLookupLanes(last_levels, index), found);
    store(found, out + 2 * i);
  }
#endif
  for (; i < count; ++i) {
    out[2 * i] = levels[(bytes[i] >> flip) & 15];
    out[2 * i + 1] = levels[(bytes[i] >> (4 - flip)) & 15];
  }
}

void scale_levels(ScaledLevels levels) {
  float* values = levels.values;
  for (size_t block = 0, begin = 0; begin < levels.count; ++block) {
    const size_t end = std::min(begin + (block == 0 ? levels.first_block : levels.block), levels.count);
    const float scale = levels.scales[block];
    // These two defaults leave even the sign of a zero as it is.
    const float zero = levels.zero_points != nullptr ? levels.zero_points[block] : 0.0F;
    const float offset = levels.offsets != nullptr ? levels.offsets[block] : -0.0F;
    for (; begin + kLanes <= end; begin += kLanes)
      store((load(values + begin) - splat(zero)) * splat(scale) + splat(offset), values + begin);
    for (; begin < end; ++begin) values[begin] = (values[begin] - zero) * scale + offset;
  }
}

// Looks each value's block up in one vector of blocks after another. Returns how many values it has scaled.
size_t scale_by_permutes(ShuffledLevels levels) {
  size_t i = 0;
  for (; i + kLanes <= levels.count; i += kLanes) {
    const Ints blocks = hn::LoadU(kInts, levels.block_of_value + i);
    const auto index = hn::IndicesFromVec(kFloats, hn::And(blocks, hn::Set(kInts, kLanes - 1)));
    Floats scale = hn::TableLookupLanes(load(levels.scales), index);
    Floats zero = hn::TableLookupLanes(load(levels.zero_points), index);
    for (size_t first = kLanes; first < levels.blocks; first += kLanes) {
      const Choice is_later = hn::RebindMask(kFloats, blocks > hn::Set(kInts, static_cast<int>(first) - 1));
      scale = hn::IfThenElse(is_later, hn::TableLookupLanes(load(levels.scales + first), index), scale);
      zero = hn::IfThenElse(is_later, hn::TableLookupLanes(load(levels.zero_points + first), index), zero);
    }
    store((load(levels.values + i) - zero) * scale, levels.values + i);
  }
  return i;
}

// Puts each block's zero point beside its scale, so that one load fetches both. Returns as the above does.
size_t scale_by_loads(ShuffledLevels levels) {
  using Four [[gnu::vector_size(16)]] = float;
  using TwoPairs [[gnu::vector_size(16)]] = double;
  thread_local std::vector<double> kept;
  kept.resize(levels.blocks);
  double* pairs = kept.data();
  for (size_t block = 0; block < levels.blocks; ++block)
    pairs[block] = std::bit_cast<double>(std::array{levels.zero_points[block], levels.scales[block]});
  size_t i = 0;
  for (; i + 4 <= levels.count; i += 4) {
    const std::int32_t* blocks = levels.block_of_value + i;
    const auto low = reinterpret_cast<Four>(TwoPairs{pairs[blocks[0]], pairs[blocks[1]]});
    const auto high = reinterpret_cast<Four>(TwoPairs{pairs[blocks[2]], pairs[blocks[3]]});
    Four four;
    std::memcpy(&four, levels.values + i, sizeof four);
    four = (four - __builtin_shufflevector(low, high, 0, 2, 4, 6)) *
           __builtin_shufflevector(low, high, 1, 3, 5, 7);
    std::memcpy(levels.values + i, &four, sizeof four);
  }
  return i;
}

void scale_shuffled_levels(ShuffledLevels levels) {
  // The work of permuting grows with the number of blocks, and shrinks with the square of the vector's
  // length.
  size_t i = 2 * levels.blocks <= kLanes * kLanes ? scale_by_permutes(levels) : scale_by_loads(levels);
  for (; i < levels.count; ++i) {
    const std::int32_t block = levels.block_of_value[i];
    levels.values[i] = (levels.values[i] - levels.zero_points[block]) * levels.scales[block];
  }
}

const VectorKernels* kernels() {
  const bool is_avx512 = HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX3_DL;
  static const VectorKernels table = {is_avx512 ? "AVX-512" : hwy::TargetName(HWY_TARGET),
                                      checksum,
                                      widen,
                                      largest_magnitude,
                                      narrow,
                                      find_absmax,
                                      look_up_nibbles,
                                      scale_levels,
                                      scale_shuffled_levels,
                                      coding_kernels(),
                                      fused_kernels(),
                                      sub_block_kernels(),
                                      gradient_kernels(),
                                      adam_kernels(),
                                      model_kernels()};
  return &table;
}

}  // namespace
}  // namespace quantscope::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quantscope::cpu {

HWY_EXPORT(kernels);

const VectorKernels& widest_kernels() {
  static const VectorKernels* const widest = HWY_DYNAMIC_DISPATCH(kernels)();
  return *widest;
}

std::vector<const VectorKernels*> supported_kernels() {
  widest_kernels();  // caches the real choice before the loop overrides the dispatch
  std::vector<const VectorKernels*> supported;
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    supported.push_back(HWY_DYNAMIC_DISPATCH(kernels)());
  }
  hwy::SetSupportedTargetsForTest(0);
  return supported;
}

}  // namespace quantscope::cpu
#endif
