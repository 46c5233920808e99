// The vector types and helpers that all kernels of the cpu backend use. This file is included once for each
// vector target.
#if defined(QUANTSCOPE_VECTORS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QUANTSCOPE_VECTORS_INL_H
#undef QUANTSCOPE_VECTORS_INL_H
#else
#define QUANTSCOPE_VECTORS_INL_H
#endif

#include <hwy/highway.h>

#include <array>
#include <cfloat>

#include "engine/backends/adam_kernels.h"
#include "engine/backends/cpu/vector_kernels.h"
#include "engine/backends/gradient_kernels.h"

HWY_BEFORE_NAMESPACE();
namespace quantscope::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using FloatTag = hn::CappedTag<float, 16>;
using IntTag = hn::RebindToSigned<FloatTag>;
using Floats = hn::Vec<FloatTag>;
using Ints = hn::Vec<IntTag>;
using Choice = hn::Mask<FloatTag>;
constexpr FloatTag kFloats;
constexpr IntTag kInts;
constexpr std::size_t kLanes = hn::MaxLanes(kFloats);

// These return this target's kernels, which other files define.
const CodingKernels& coding_kernels();
const FusedKernels& fused_kernels();
const SubBlockKernels& sub_block_kernels();
GradientKernels& gradient_kernels();
AdamKernels& adam_kernels();
void step_with_levels(const AdamRun& run);
ModelKernels& model_kernels();

HWY_INLINE Floats splat(float value) {
  return hn::Set(kFloats, value);
}

HWY_INLINE Floats load(const float* values) {
  return hn::LoadU(kFloats, values);
}

HWY_INLINE void store(Floats values, float* out) {
  hn::StoreU(values, kFloats, out);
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
  for (std::size_t i = 0; i < kLanes; ++i) widened[i] = math::to_float(stored[i]);
  return hn::LoadU(kFloats, widened.data());
}

// Loads a whole vector, which must be readable, and sets the lanes from `count` on to zero.
HWY_INLINE Floats first_values(const float* values, std::size_t count) {
  return hn::IfThenElseZero(hn::FirstN(kFloats, count), load(values));
}

HWY_INLINE Ints load_bytes(const std::uint8_t* bytes) {
  return hn::PromoteTo(kInts, hn::LoadU(hn::Rebind<std::uint8_t, FloatTag>(), bytes));
}

HWY_INLINE void store_low_bytes(Ints values, std::uint8_t* out) {
  const hn::Rebind<std::uint8_t, FloatTag> bytes;
  hn::StoreU(hn::TruncateTo(bytes, hn::BitCast(hn::RebindToUnsigned<FloatTag>(), values)), bytes, out);
}

// Stores four vectors as bytes, which are clamped between 0 and 255.
HWY_INLINE void store_clamped_bytes(const std::array<Ints, 4>& numbers, std::uint8_t* out) {
  [[maybe_unused]] const auto& [a, b, c, d] = numbers;
  // x86 packs each 128 bits by themselves, so the result must be put in order.
#if HWY_TARGET == HWY_AVX2
  const __m256i bytes =
      _mm256_packus_epi16(_mm256_packs_epi32(a.raw, b.raw), _mm256_packs_epi32(c.raw, d.raw));
  const __m256i order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(out), _mm256_permutevar8x32_epi32(bytes, order));
#elif HWY_TARGET == HWY_AVX3
  const __m512i bytes =
      _mm512_packus_epi16(_mm512_packs_epi32(a.raw, b.raw), _mm512_packs_epi32(c.raw, d.raw));
  const __m512i order = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
  _mm512_storeu_si512(out, _mm512_permutex2var_epi32(bytes, order, bytes));
#else
  for (std::size_t i = 0; i < 4; ++i)
    store_low_bytes(hn::Clamp(numbers[i], hn::Zero(kInts), hn::Set(kInts, 255)), out + i * kLanes);
#endif
}

HWY_INLINE Floats clamp_magnitude(Floats values, Floats limit) {
  return hn::Min(hn::Max(values, hn::Neg(limit)), limit);
}

HWY_INLINE Floats saturate(Floats values) {
  return clamp_magnitude(values, splat(FLT_MAX));
}

HWY_INLINE Floats finite_or_zero(Floats values) {
  return hn::IfThenElseZero(hn::Le(hn::Abs(values), splat(FLT_MAX)), values);
}

// Rounds halves away from zero. It adds the float just below 0.5, so that the addition cannot round up a
// value that is less than a half.
HWY_INLINE Floats round_away(Floats values) {
  return hn::Trunc(hn::Add(values, hn::CopySignToAbs(splat(0x1.fffffep-2F), values)));
}

// Returns the magnitudes' bits. As integers, they have the same order as the floats, with NaN above infinity.
HWY_INLINE Ints magnitude_bits(Floats values) {
  return hn::And(hn::BitCast(kInts, values), hn::Set(kInts, 0x7FFFFFFF));
}

HWY_INLINE float largest_lane(Ints magnitudes) {
  return hn::GetLane(hn::BitCast(kFloats, hn::MaxOfLanes(kInts, magnitudes)));
}

// Adds one where the mask is set.
HWY_INLINE Ints count_where(Ints counts, Choice mask) {
  // With mask registers this is one instruction.
  if constexpr (kLanes == 16)
    return hn::IfThenElse(hn::RebindMask(kInts, mask), counts + hn::Set(kInts, 1), counts);
  return hn::Sub(counts, hn::BitCast(kInts, hn::VecFromMask(kFloats, mask)));
}

// Adding this to a magnitude below 2^22 rounds it, and leaves the integer in the low bits of the sum.
constexpr float kRoundingBias = 0x1.8p23F;

// A lookup table of eight floats. It uses one register if that holds them all, and otherwise gathers from
// memory.
class EightEntries {
 public:
  explicit EightEntries(const float* first, std::size_t stride = 1) {
    for (std::size_t i = 0; i < entries_.size(); ++i) entries_[i] = first[i % 8 * stride];
    register_ = load(entries_.data());
  }

  [[nodiscard]] HWY_INLINE Floats at(Ints index) const {
    if constexpr (kLanes >= 8) return hn::TableLookupLanes(register_, hn::IndicesFromVec(kFloats, index));
    return hn::GatherIndex(kFloats, entries_.data(), index);
  }

  // Looks up by the low three bits of the index. An x86 permutation ignores the other bits, but Highway
  // checks them in a debug build.
  [[nodiscard]] HWY_INLINE Floats at_low_bits(Ints index) const {
    return at(HWY_ARCH_X86 && !HWY_IS_DEBUG_BUILD && kLanes >= 8 ? index : hn::And(index, hn::Set(kInts, 7)));
  }

 private:
  std::array<float, 16> entries_{};
  Floats register_;
};

}  // namespace quantscope::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
