// The softmax, which a model's forward and backward kernels share. This file is included once for each vector
// target.
#if defined(QUANTSCOPE_VECTOR_SOFTMAX_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QUANTSCOPE_VECTOR_SOFTMAX_INL_H
#undef QUANTSCOPE_VECTOR_SOFTMAX_INL_H
#else
#define QUANTSCOPE_VECTOR_SOFTMAX_INL_H
#endif

#include <algorithm>
#include <vector>

#include "engine/backends/cpu/matrix_product.h"
#include "engine/backends/cpu/vectors-inl.h"
#include "engine/backends/model_kernels.h"

HWY_BEFORE_NAMESPACE();
namespace quantscope::cpu::HWY_NAMESPACE {

// Like math::exponential(), but with fused operations, and never quite zero.
HWY_INLINE Floats fused_exponential(Floats x) {
  const Floats bounded = clamp_magnitude(x, splat(math::kExponentLimit));
  const Floats biased = hn::MulAdd(bounded, splat(math::kLog2E), splat(kRoundingBias));
  const Floats power = biased - splat(kRoundingBias);
  const Floats rest =
      hn::NegMulAdd(power, splat(math::kLn2Low), hn::NegMulAdd(power, splat(math::kLn2High), bounded));
  Floats sum = splat(math::exponential_coefficient(0));
  QS_UNROLL_LOOP
  for (int term = 1; term < math::kExponentialTerms; ++term)
    sum = hn::MulAdd(sum, rest, splat(math::exponential_coefficient(term)));
  return sum * hn::BitCast(kFloats, hn::ShiftLeft<23>(hn::BitCast(kInts, biased) + hn::Set(kInts, 127)));
}

// A softmax's numerator. Tiny ones become zero, because products with them would be subnormal, which is slow.
HWY_INLINE Floats share_below(Floats top, Floats value) {
  constexpr float kNegligible = -50;
  return hn::IfThenZeroElse(value - top < splat(kNegligible),
                            fused_exponential(hn::Max(value - top, splat(kNegligible))));
}

HWY_INLINE float sum_of(Floats lanes) {
  return hn::GetLane(hn::SumOfLanes(kFloats, lanes));
}

// Loads the vector at `first`, with `filling` in the lanes past `count`.
HWY_INLINE Floats load_within(const float* values, Count first, Count count, float filling) {
  if (HWY_LIKELY(first + kLanes <= count)) return load(values + first);
  std::array<float, kLanes> lanes;
  for (Count i = 0; i < kLanes; ++i) lanes[i] = first + i < count ? values[first + i] : filling;
  return load(lanes.data());
}

HWY_INLINE float largest_value(const float* values, Count count) {
  Floats top = splat(-FLT_MAX);
  for (Count i = 0; i < count; i += kLanes) top = hn::Max(top, load_within(values, i, count, -FLT_MAX));
  return hn::GetLane(hn::MaxOfLanes(kFloats, top));
}

// Turns the scores in `seen` into a softmax's numerators, and the others into zeros. Returns their sum.
// `length` is a multiple of kLanes.
inline float exponentiate(float* scores, Range seen, Count length) {
  std::fill(scores, scores + seen.begin, -FLT_MAX);
  std::fill(scores + seen.end, scores + length, -FLT_MAX);
  const Floats top = splat(largest_value(scores, length));
  Floats sum = hn::Zero(kFloats);
  for (Count i = 0; i < length; i += kLanes) {
    const Floats share = share_below(top, load(scores + i));
    store(share, scores + i);
    sum += share;
  }
  return sum_of(sum);
}

// Longer blocks of queries make faster products, but compute more of the scores that the causal mask
// discards.
constexpr Count kAttentionBlock = 96;

// The softmax of one head, for a block of queries. It lies in `memory`.
struct AttentionScores {
  AttentionScores(const Attention& attention, Count head, Range block, std::vector<float>& memory) {
    const auto& [queries, keys, values, size, window, scale, out] = attention;
    const auto first_seen = [reach = window](Count position) {
      return position + 1 - std::min(position + 1, reach);
    };
    seen = {first_seen(block.begin), block.end};
    pitch = math::divide_up(seen.size(), kLanes) * kLanes;
    own = block.begin * queries.columns + head * size;
    shared = seen.begin * keys.columns + head / (queries.columns / keys.columns) * size;
    memory.resize(std::max(memory.size(), block.size() * (pitch + 1)));
    numerators = memory.data();
    sums = &memory[block.size() * pitch];
    compute({block.size(), seen.size(), size, queries.data + own, queries.columns, keys.data + shared,
             keys.columns, true, numerators, pitch, scale});
    for (Count row = 0; row < block.size(); ++row) {
      const Count position = block.begin + row;
      sums[row] = exponentiate(&numerators[row * pitch],
                               {first_seen(position) - seen.begin, position + 1 - seen.begin}, pitch);
    }
  }

  Range seen;    // the positions that any query of the block sees
  Count pitch;   // between the rows of `numerators`
  Count own;     // where the head's first query lies
  Count shared;  // where its first key and value lie
  float* numerators;
  float* sums;
};

}  // namespace quantscope::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
