// The vector implementation of BackwardKernels.
#include "engine/backends/cpu/backward_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/backends/cpu/vector_backward.cpp"
#include <hwy/foreach_target.h>

#include "engine/backends/cpu/vector_softmax-inl.h"

HWY_BEFORE_NAMESPACE();
namespace quantscope::cpu::HWY_NAMESPACE {
namespace {

HWY_INLINE float dot(const float* a, const float* b, Count count) {
  Floats sum = hn::Zero(kFloats);
  for (Count i = 0; i < count; i += kLanes)
    sum = hn::MulAdd(load_within(a, i, count, 0), load_within(b, i, count, 0), sum);
  return sum_of(sum);
}

void attend_with_head(const Attention& attention, const AttentionGradients& at, Count head, Range block) {
  thread_local std::vector<float> memory;
  thread_local std::vector<float> at_scores;
  const auto& [queries, keys, values, size, window, scale, out] = attention;
  const auto [seen, pitch, own, shared, shares, sums] = AttentionScores(attention, head, block, memory);
  at_scores.resize(std::max(at_scores.size(), block.size() * pitch));
  compute({block.size(), seen.size(), size, at.out + own, queries.columns, values.data + shared, keys.columns,
           true, at_scores.data(), pitch});
  for (Count row = 0; row < block.size(); ++row) {
    const float mean = dot(at.out + own + row * queries.columns, out + own + row * queries.columns, size);
    const float factor = 1 / sums[row];
    float* HWY_RESTRICT share = shares + row * pitch;
    float* HWY_RESTRICT at_score = &at_scores[row * pitch];
    for (Count i = 0; i < seen.size(); ++i) {
      share[i] *= factor;
      at_score[i] = share[i] * (at_score[i] - mean);
    }
  }
  compute({seen.size(), size, block.size(), shares, pitch, at.out + own, queries.columns, false,
           at.values + shared, keys.columns, 1, true, true});
  compute({seen.size(), size, block.size(), at_scores.data(), pitch, queries.data + own, queries.columns,
           false, at.keys + shared, keys.columns, scale, true, true});
  compute({block.size(), size, seen.size(), at_scores.data(), pitch, keys.data + shared, keys.columns, false,
           at.queries + own, queries.columns, scale, true});
}

void attend(const Attention& attention, const AttentionGradients& gradients) {
  const Count positions = attention.queries.rows;
  for (Count head = 0; head < attention.queries.columns / attention.head_size; ++head) {
    for (Count first = 0; first < positions; first += kAttentionBlock)
      attend_with_head(attention, gradients, head, {first, std::min(first + kAttentionBlock, positions)});
  }
}

void normalize(DeviceMatrix values, const Normalization& how, const float* at_output, float* at_values,
               float* at_weight) {
  const Count count = values.columns;
  const std::vector<float> shares(count, 1 / static_cast<float>(count));
  std::vector<float> unit(count);
  std::vector<float> at_unit(count);
  for (Count row = 0; row < values.rows; ++row, at_output += count, at_values += count) {
    const float* own = values.data + row * count;
    const float mean = how.centres ? dot(own, shares.data(), count) : 0;
    for (Count i = 0; i < count; ++i) unit[i] = own[i] - mean;
    const float factor = 1 / std::sqrt(dot(unit.data(), unit.data(), count) * shares[0] + how.epsilon);
    for (Count i = 0; i < count; ++i) unit[i] *= factor;
    for (Count i = 0; i < count; ++i) at_unit[i] = at_output[i] * how.weight[i];
    for (Count i = 0; i < count; ++i) at_weight[i] += at_output[i] * unit[i];
    const float along = dot(at_unit.data(), unit.data(), count) * shares[0];
    const float common = how.centres ? dot(at_unit.data(), shares.data(), count) : 0;
    for (Count i = 0; i < count; ++i) at_values[i] += factor * (at_unit[i] - common - along * unit[i]);
  }
}

void activate(DeviceMatrix values, math::Activation activation, const float* factors, const float* at_output,
              float* at_values, float* at_factors) {
  using enum math::Activation::Kind;
  const bool is_gelu = activation.kind == gelu_tanh;
  const Floats linear = splat(is_gelu ? math::kGeluLinear : 1);
  const Floats cubic = splat(is_gelu ? math::kGeluCubic : 0);
  const Floats one = splat(1);
  Count i = 0;
  for (; (is_gelu || activation.kind == silu) && i + kLanes <= values.size(); i += kLanes) {
    const Floats x = load(values.data + i);
    const Floats bend = cubic * x * x;
    const Floats gate =
        one /
        (one + fused_exponential(hn::Max(hn::Min(hn::Neg(x * (linear + bend)), splat(40)), splat(-40))));
    const Floats slope = gate * (one + x * (one - gate) * hn::MulAdd(splat(3), bend, linear));
    const Floats at = load(at_output + i);
    store(hn::MulAdd(factors != nullptr ? at * load(factors + i) : at, slope, load(at_values + i)),
          at_values + i);
    if (factors != nullptr) store(hn::MulAdd(at, x * gate, load(at_factors + i)), at_factors + i);
  }
  for (; i < values.size(); ++i) {
    const float x = values.data[i];
    at_values[i] +=
        at_output[i] * (factors != nullptr ? factors[i] : 1) * math::activation_slope(activation, x);
    if (factors != nullptr) at_factors[i] += at_output[i] * math::activate(activation, x);
  }
}

float largest(const float* values, Count count) {
  return largest_value(values, count);
}

float exponentials(const float* values, Count count, float shift, float* out) {
  Floats sums = hn::Zero(kFloats);
  Count i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    const Floats share = share_below(splat(shift), load(values + i));
    store(share, out + i);
    sums += share;
  }
  float sum = sum_of(sums);
  for (; i < count; ++i) sum += out[i] = std::exp(values[i] - shift);
  return sum;
}

const BackwardKernels* backward_kernels() {
  static constexpr BackwardKernels kTable = {attend, normalize, activate, largest, exponentials};
  return &kTable;
}

}  // namespace
}  // namespace quantscope::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quantscope::cpu {

HWY_EXPORT(backward_kernels);

const BackwardKernels& widest_backward_kernels() {
  static const BackwardKernels* const widest = HWY_DYNAMIC_DISPATCH(backward_kernels)();
  return *widest;
}

}  // namespace quantscope::cpu
#endif
