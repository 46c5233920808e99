// Arithmetic that the estimators' kernels and formulas share, so that both give the same bits. This file is
// included once for each vector target.
#if defined(QUANTSCOPE_VECTOR_EXACT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QUANTSCOPE_VECTOR_EXACT_INL_H
#undef QUANTSCOPE_VECTOR_EXACT_INL_H
#else
#define QUANTSCOPE_VECTOR_EXACT_INL_H
#endif

#include "engine/backends/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace quantscope::cpu::HWY_NAMESPACE {

// The vector form of math::exponential().
HWY_INLINE Floats exponential(Floats x) {
  const Floats bounded = clamp_magnitude(x, splat(math::kExponentLimit));
  const Floats biased = bounded * splat(math::kLog2E) + splat(kRoundingBias);
  const Floats power = biased - splat(kRoundingBias);
  const Floats rest = (bounded - power * splat(math::kLn2High)) - power * splat(math::kLn2Low);
  Floats sum = splat(math::exponential_coefficient(0));
  QS_UNROLL_LOOP
  for (int term = 1; term < math::kExponentialTerms; ++term)
    sum = sum * rest + splat(math::exponential_coefficient(term));
  const Ints two_to_power = hn::ShiftLeft<23>(hn::BitCast(kInts, biased) + hn::Set(kInts, 127));
  return hn::IfThenZeroElse(x < splat(-math::kExponentLimit), sum * hn::BitCast(kFloats, two_to_power));
}

constexpr hn::CappedTag<double, 8> kDoubles;
using Doubles = hn::Vec<decltype(kDoubles)>;

HWY_INLINE Doubles load_doubles(const float* values) {
  return hn::PromoteTo(kDoubles, hn::LoadU(hn::Rebind<float, decltype(kDoubles)>(), values));
}

HWY_INLINE double total(Doubles lanes) {
  return hn::GetLane(hn::SumOfLanes(kDoubles, lanes));
}

// Multiplies and sums in doubles.
HWY_INLINE double dot(const float* a, const float* b, Count count) {
  const Count half = count / 2;
  if (kLanes == 1 || half % hn::Lanes(kDoubles) != 0) {
    double sum = 0;
    for (Count i = 0; i < count; ++i) sum += static_cast<double>(a[i]) * static_cast<double>(b[i]);
    return sum;
  }
  Doubles first = hn::Zero(kDoubles);
  Doubles second = first;
  for (Count i = 0; i < half; i += hn::Lanes(kDoubles)) {
    first = hn::MulAdd(load_doubles(a + i), load_doubles(b + i), first);
    second = hn::MulAdd(load_doubles(a + half + i), load_doubles(b + half + i), second);
  }
  return total(first + second);
}

}  // namespace quantscope::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
