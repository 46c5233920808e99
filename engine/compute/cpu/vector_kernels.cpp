#include "engine/compute/cpu/vector_kernels.h"

#include <algorithm>
#include <cstring>
#include <type_traits>

#include "engine/math/codes.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/compute/cpu/vector_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "engine/compute/cpu/vector_grids-inl.h"

HWY_BEFORE_NAMESPACE();
namespace quantscope::cpu::HWY_NAMESPACE {
namespace {

using std::size_t;

HWY_INLINE Floats first_values(const float* values, size_t count) {
  return hn::IfThenElseZero(hn::FirstN(kFloats, count), hn::LoadU(kFloats, values));
}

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

HWY_INLINE Floats load_widened(const float* stored) {
  return hn::LoadU(kFloats, stored);
}

HWY_INLINE Floats load_widened(const math::BFloat16* stored) {
  const auto bits =
      hn::LoadU(hn::Rebind<std::uint16_t, FloatTag>(), reinterpret_cast<const std::uint16_t*>(stored));
  return hn::BitCast(kFloats, hn::ShiftLeft<16>(hn::PromoteTo(kInts, bits)));
}

// Highway's emulation of this on older targets loses infinity and NaN.
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
HWY_INLINE Floats load_widened(const math::Half* stored) {
  const hn::Rebind<hwy::float16_t, FloatTag> halves;
  return hn::PromoteTo(kFloats, hn::LoadU(halves, reinterpret_cast<const hwy::float16_t*>(stored)));
}
#endif

template <class T>
HWY_INLINE Floats load_widened(const T* stored) {
  std::array<float, kLanes> widened{};
  for (size_t i = 0; i < kLanes; ++i) widened[i] = math::to_float(stored[i]);
  return hn::LoadU(kFloats, widened.data());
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
  // The processor fetches ahead within a page only, so it is given several pages at once.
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

void find_absmax(Piece& piece) {
  const float* values = piece.values.data();
  for (size_t begin = 0, block = 0; begin < piece.count; begin += piece.block, ++block) {
    const size_t end = std::min(begin + piece.block, piece.count);
    Ints largest = hn::Zero(kInts);
    size_t i = begin;
    for (; i + 4 * kLanes <= end; i += 4 * kLanes) {
      const auto at = [&](size_t k)
                          HWY_ATTR { return magnitude_bits(hn::LoadU(kFloats, values + i + k * kLanes)); };
      largest = hn::Max(largest, hn::Max(hn::Max(at(0), at(1)), hn::Max(at(2), at(3))));
    }
    for (; i < end; i += kLanes) {
      largest = hn::Max(largest, magnitude_bits(first_values(values + i, std::min(end - i, kLanes))));
    }
    piece.absmax[block] = largest_lane(largest);
  }
}

// With the family and the storage known to the compiler, this loop vectorises.
template <math::Family kFamily, math::ScaleStorage kStorage>
void find_scales_as(Piece& piece, math::Coding coding, Count first_block) {
  coding.family = kFamily;
  coding.storage = kStorage;
  const size_t blocks = piece.blocks();
  for (size_t block = 0; block < blocks; ++block) {
    const math::BlockScale scale = math::block_scale(coding, piece.absmax[block], first_block + block);
    piece.encode_scale[block] = scale.encode;
    piece.decode_scale[block] = scale.decode;
    piece.stored_scale[block] = scale.stored;
  }
}

void find_scales(Piece& piece, const math::Coding& coding, Count first_block) {
  using enum math::Family;
  using enum math::ScaleStorage;
  if (coding.family == integer) {
    find_scales_as<integer, f32>(piece, coding, first_block);
  } else if (coding.storage == f32) {
    find_scales_as<codebook, f32>(piece, coding, first_block);
  } else if (coding.storage == f16) {
    find_scales_as<codebook, f16>(piece, coding, first_block);
  } else {
    find_scales_as<codebook, double_quantized>(piece, coding, first_block);
  }
}

// Calls visit(grid, clip) with the coding's grid, and a function that clips or costs nothing.
template <class Visitor>
HWY_INLINE auto with_grid(const math::Coding& coding, const Visitor& visit) {
  const auto with_clip = [&](const auto& grid) HWY_ATTR {
    if (coding.clip >= FLT_MAX) return visit(grid, [](Floats values) HWY_ATTR { return values; });
    return visit(grid, [limit = coding.clip](Floats values)
                           HWY_ATTR { return clamp_magnitude(values, splat(limit)); });
  };
  if (coding.family == math::Family::codebook) return with_clip(CodebookGrid(coding));
  if (coding.rounding == math::Rounding::even) return with_clip(IntegerGrid<math::Rounding::even>(coding));
  return with_clip(IntegerGrid<math::Rounding::away>(coding));
}

// Calls visit(position, values, block) for each vector. Lanes past the end of a block are zero.
template <class Visitor>
HWY_INLINE void for_each_vector(const Piece& piece, size_t begin, size_t end, const Visitor& visit) {
  const float* values = piece.source;
  const std::byte* upcoming = piece.upcoming + begin * piece.upcoming_value_size;
  const size_t upcoming_step = kLanes * piece.upcoming_value_size;
  const size_t length = piece.block;
  for (size_t block = begin / length, i = begin; i < end; ++block) {
    const size_t block_end = std::min((block + 1) * length, end);
    for (; i + kLanes <= block_end; i += kLanes, upcoming += upcoming_step) {
      __builtin_prefetch(upcoming);
      visit(i, hn::LoadU(kFloats, values + i), block);
    }
    if (i < block_end) visit(i, first_values(values + i, block_end - i), block);
    i = block_end;
  }
}

template <class Grid, class Clip>
HWY_NOINLINE math::ShortSums measure_on(const Grid& grid, const Clip& clip, const Piece& piece, size_t begin,
                                        size_t end) {
  const Floats zero = hn::Zero(kFloats);
  Floats signal = zero;
  Floats noise = zero;
  Floats signal_error = zero;
  Floats abs_error = zero;
  Floats max_abs_error = zero;
  Ints nonzero = hn::Zero(kInts);
  Ints survivors = hn::Zero(kInts);
  for_each_vector(piece, begin, end, [&](size_t, Floats x, size_t block) HWY_ATTR {
    const Floats level = grid.nearest_level(clip(x), splat(piece.encode_scale[block]));
    const Floats restored = hn::Mul(level, splat(piece.decode_scale[block]));
    const Floats error = hn::Sub(restored, x);
    const Floats magnitude = hn::Abs(error);
    signal = hn::MulAdd(x, x, signal);
    noise = hn::MulAdd(error, error, noise);
    signal_error = hn::MulAdd(x, error, signal_error);
    abs_error = hn::Add(abs_error, magnitude);
    max_abs_error = hn::Max(max_abs_error, magnitude);
    nonzero = count_where(nonzero, hn::Ne(x, zero));
    survivors = count_where(survivors, hn::Ne(restored, zero));
  });
  const auto sum = [](Floats lanes) HWY_ATTR { return hn::GetLane(hn::SumOfLanes(kFloats, lanes)); };
  // Both counts are at most kPieceValues, so one reduction serves them.
  const auto counts = static_cast<std::uint32_t>(
      hn::GetLane(hn::SumOfLanes(kInts, hn::Or(nonzero, hn::ShiftLeft<16>(survivors)))));
  return {.signal = sum(signal),
          .noise = sum(noise),
          .signal_error = sum(signal_error),
          .abs_error = sum(abs_error),
          .max_abs_error = hn::GetLane(hn::MaxOfLanes(kFloats, max_abs_error)),
          .nonzero = counts & 0xFFFFU,
          .survivors = counts >> 16U};
}

math::ShortSums measure(const Piece& piece, const math::Coding& coding, size_t begin, size_t end) {
  return with_grid(coding, [&](const auto& grid, const auto& clip)
                               HWY_ATTR { return measure_on(grid, clip, piece, begin, end); });
}

template <math::NibbleOrder kOrder>
void pack_pairs(const std::uint8_t* HWY_RESTRICT codes, size_t pairs, std::uint8_t* HWY_RESTRICT packed) {
  for (size_t i = 0; i < pairs; ++i) packed[i] = math::pack_nibbles(codes[2 * i], codes[2 * i + 1], kOrder);
}

template <math::NibbleOrder kOrder>
void unpack_pairs(const std::uint8_t* HWY_RESTRICT packed, size_t pairs, std::uint8_t* HWY_RESTRICT codes) {
  constexpr size_t kHigh = kOrder == math::NibbleOrder::high_first ? 0 : 1;
  for (size_t i = 0; i < pairs; ++i) {
    codes[2 * i + kHigh] = packed[i] >> 4U;
    codes[2 * i + 1 - kHigh] = packed[i] & 0xFU;
  }
}

// Stores that are spread through the arithmetic hide their cache misses, where a copy at the end would wait
// for them. So vectors go straight to `out`, but for those that would run over its end.
class DirectOutput {
 public:
  DirectOutput(float* out, float* spill, size_t count)
      : out_(out), spill_(spill), count_(count), spilled_from_(count) {}
  DirectOutput(const DirectOutput&) = delete;
  DirectOutput& operator=(const DirectOutput&) = delete;
  ~DirectOutput() {
    if (out_ != spill_) std::copy(spill_ + spilled_from_, spill_ + count_, out_ + spilled_from_);
  }

  // Positions must rise.
  HWY_INLINE float* at(size_t position) {
    if (HWY_LIKELY(position + kLanes <= count_)) return out_ + position;
    spilled_from_ = std::min(spilled_from_, position);
    return spill_ + position;
  }

 private:
  float* out_;
  float* spill_;
  size_t count_;
  size_t spilled_from_;
};

// A store that bypasses the cache saves reading each line of the output first.
void copy_codes(const std::uint8_t* codes, size_t count, std::uint8_t* out, bool bypass_cache) {
  const hn::CappedTag<std::uint8_t, 16> bytes;
  size_t i = 0;
  if (bypass_cache && reinterpret_cast<std::uintptr_t>(out) % 16 == 0) {
    for (; i + 16 <= count; i += hn::Lanes(bytes)) hn::Stream(hn::LoadU(bytes, codes + i), bytes, out + i);
  }
  std::memcpy(out + i, codes + i, count - i);
}

void encode(Piece& piece, const math::Coding& coding, std::uint8_t* packed) {
  using enum math::NibbleOrder;
  std::uint8_t* codes = piece.codes.data();

  with_grid(coding, [&](const auto grid, const auto& clip) HWY_ATTR {
    for_each_vector(piece, 0, piece.count, [&](size_t i, Floats x, size_t block) HWY_ATTR {
      store_low_bytes(grid.code(clip(finite_or_zero(x)), splat(piece.encode_scale[block])), codes + i);
    });
  });
  if (coding.family == math::Family::integer) {
    // Only a tensor of many chunks has its absmax found beforehand.
    copy_codes(codes, piece.count, packed, coding.known_absmax >= 0);
    return;
  }
  codes[piece.count] = static_cast<std::uint8_t>(coding.codebook.zero_code);
  const auto pack = coding.nibbles == high_first ? pack_pairs<high_first> : pack_pairs<low_first>;
  pack(codes, (piece.count + 1) / 2, packed);
}

template <class Grid>
void decode_on(const Grid& grid, Piece& piece, float* values) {
  const size_t count = piece.count;
  const size_t length = piece.block;
  DirectOutput out(values, piece.values.data(), count);
  for (size_t begin = 0, block = 0; begin < count; begin += length, ++block) {
    const Floats scale = splat(piece.decode_scale[block]);
    // A vector that runs over the end of a block is overwritten by the next block.
    for (size_t i = begin; i < std::min(begin + length, count); i += kLanes) {
      const Floats restored = hn::Mul(grid.level_of(&piece.codes[i]), scale);
      store(saturate(restored), out.at(i));
    }
  }
}

void decode(Piece& piece, const math::Coding& coding, const std::uint8_t* packed, float* values) {
  using enum math::NibbleOrder;
  if (coding.family == math::Family::integer) {
    std::memcpy(piece.codes.data(), packed, piece.count);
    decode_on(IntegerGrid<math::Rounding::even>(coding), piece, values);
    return;
  }
  const auto unpack = coding.nibbles == high_first ? unpack_pairs<high_first> : unpack_pairs<low_first>;
  unpack(packed, (piece.count + 1) / 2, piece.codes.data());
  decode_on(CodebookGrid(coding), piece, values);
}

const VectorKernels* kernels() {
  const bool is_avx512 = HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX3_DL;
  static const VectorKernels table = {is_avx512 ? "AVX-512" : hwy::TargetName(HWY_TARGET),
                                      checksum,
                                      widen,
                                      largest_magnitude,
                                      narrow,
                                      find_absmax,
                                      find_scales,
                                      measure,
                                      encode,
                                      decode,
                                      gradient_kernels(),
                                      adam_kernels()};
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
  widest_kernels();  // settles that choice before the dispatch is redirected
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
