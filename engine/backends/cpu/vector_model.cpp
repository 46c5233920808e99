// A language model's kernels for the cpu backend.
#include <algorithm>
#include <vector>

#include "engine/backends/cpu/matrix_product.h"
#include "engine/backends/reference/scalar_model.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/backends/cpu/vector_model.cpp"
#include <hwy/foreach_target.h>

#include "engine/backends/cpu/vector_softmax-inl.h"

HWY_BEFORE_NAMESPACE();
namespace quantscope::cpu::HWY_NAMESPACE {
namespace {

void attend_with_head(const Attention& attention, Count head, Range block, std::vector<float>& memory) {
  const auto& [queries, keys, values, size, window, scale, out] = attention;
  const AttentionScores scores(attention, head, block, memory);
  compute({block.size(), size, scores.seen.size(), scores.numerators, scores.pitch,
           values.data + scores.shared, keys.columns, false, out + scores.own, queries.columns});
  for (Count row = 0; row < block.size(); ++row) {
    const float factor = 1 / scores.sums[row];
    float* mixed = out + scores.own + row * queries.columns;
    for (Count i = 0; i < size; ++i) mixed[i] *= factor;
  }
}

// Fills in all but the sum.
HWY_INLINE math::LogitSums top_of_logits(const float* logits, Count count, std::uint32_t first_token,
                                         std::uint32_t target) {
  math::LogitSums sums{0, largest_value(logits, count)};
  Count first = 0;
  while (first + kLanes < count && hn::AllFalse(kFloats, load(logits + first) == splat(sums.top)))
    first += kLanes;
  while (first + 1 < count && logits[first] != sums.top) ++first;
  sums.top_index = first_token + static_cast<std::uint32_t>(first);
  if (target - first_token < count) sums.target = logits[target - first_token];
  return sums;
}

class VectorModelKernels final : public ModelKernels {
 public:
  void multiply(DeviceMatrix inputs, DeviceMatrix weight, const float* bias, float* out) override {
    for (Count row = 0; bias != nullptr && row < inputs.rows; ++row)
      std::copy_n(bias, weight.rows, out + row * weight.rows);
    compute({inputs.rows, weight.rows, inputs.columns, inputs.data, inputs.columns, weight.data,
             weight.columns, true, out, weight.rows, 1, bias != nullptr});
  }

  void attend(const Attention& attention) override {
    thread_local std::vector<float> scores;
    const Count positions = attention.queries.rows;
    for (Count head = 0; head < attention.queries.columns / attention.head_size; ++head) {
      for (Count first = 0; first < positions; first += kAttentionBlock)
        attend_with_head(attention, head, {first, std::min(first + kAttentionBlock, positions)}, scores);
    }
  }

  void normalize(DeviceMatrix values, const Normalization& how, float* out) override {
    const Count count = values.columns;
    const float* weight = how.weight;
    const float* bias = how.bias;
    for (const float* row = values.data; row != values.data + values.size(); row += count, out += count) {
      Floats sum = hn::Zero(kFloats);
      for (Count i = 0; how.centres && i < count; i += kLanes) sum += load_within(row, i, count, 0);
      const float mean = sum_of(sum) / static_cast<float>(count);
      Floats squares = hn::Zero(kFloats);
      for (Count i = 0; i < count; i += kLanes) {
        const Floats centred = load_within(row, i, count, mean) - splat(mean);
        squares = hn::MulAdd(centred, centred, squares);
      }
      const float factor = 1 / std::sqrt(sum_of(squares) / static_cast<float>(count) + how.epsilon);
      for (Count i = 0; i < count; ++i) out[i] = (row[i] - mean) * factor * weight[i];
      for (Count i = 0; bias != nullptr && i < count; ++i) out[i] += bias[i];
    }
  }

  void rotate(DeviceMatrix values, Count head_size, const float* turns) override {
    const Count half = head_size / 2;
    if (half % kLanes != 0) return scalar_model_kernels().rotate(values, head_size, turns);
    for (Count row = 0; row < values.rows; ++row, turns += head_size) {
      for (Count column = 0; column < values.columns; column += head_size) {
        float* head = values.data + row * values.columns + column;
        for (Count i = 0; i < half; i += kLanes) {
          const Floats first = load(head + i);
          const Floats second = load(head + half + i);
          store(first * load(turns + i) - second * load(turns + half + i), head + i);
          store(second * load(turns + i) + first * load(turns + half + i), head + half + i);
        }
      }
    }
  }

  void activate(DeviceMatrix values, math::Activation activation, const float* factors) override {
    using enum math::Activation::Kind;
    const bool is_gelu = activation.kind == gelu_tanh;
    const Count whole = is_gelu || activation.kind == silu ? values.size() / kLanes * kLanes : 0;
    const Floats linear = splat(is_gelu ? -math::kGeluLinear : -1);
    const Floats cubic = splat(is_gelu ? -math::kGeluCubic : 0);
    for (Count i = 0; i < whole; i += kLanes) {
      const Floats x = load(values.data + i);
      const Floats result = x / (splat(1) + fused_exponential(x * hn::MulAdd(cubic * x, x, linear)));
      store(factors != nullptr ? result * load(factors + i) : result, values.data + i);
    }
    scalar_model_kernels().activate({values.data + whole, 1, values.size() - whole}, activation,
                                    factors != nullptr ? factors + whole : nullptr);
  }

  void move_rows(const RowMove& move) override {
    const Count count = move.to.columns;
    for (Count row = 0; row < move.rows; ++row) {
      const float* from = move.source(row);
      float* to = move.target(row);
      const float factor = move.factor(row);
      if (!move.adds) std::fill_n(to, count, 0.0F);
      for (Count i = 0; i < count; ++i) to[i] += factor * from[i];
    }
  }

  void compare_logits(const LogitTile& tile, math::LogitComparison* out) override {
    // The float32 sums are kept this short, because a small KL is the difference of nearly equal totals.
    constexpr Count kStrip = 16 * kLanes;
    constexpr float kAbsent = -1e30F;
    const Count count = tile.original.columns;
    for (Count row = 0; row < tile.original.rows; ++row, ++out) {
      const float* original = tile.original.data + row * count;
      const float* other = tile.other.data + row * count;
      *out = {top_of_logits(original, count, tile.first_token, tile.targets[row]),
              top_of_logits(other, count, tile.first_token, tile.targets[row])};
      const Floats top = splat(out->original.top);
      const Floats other_top = splat(out->other.top);
      const Floats zero = hn::Zero(kFloats);
      for (Count first = 0; first < count; first += kStrip) {
        Floats sum = zero;
        Floats other_sum = zero;
        Floats cross = zero;
        for (Count i = first; i < std::min(first + kStrip, count); i += kLanes) {
          const Floats ours = load_within(original, i, count, kAbsent);
          const Floats theirs = load_within(other, i, count, kAbsent);
          const Floats share = share_below(top, ours);
          // The product with zero makes the sum NaN if a logit is not finite.
          sum += hn::MulAdd(ours, zero, share);
          other_sum += hn::MulAdd(theirs, zero, share_below(other_top, theirs));
          cross = hn::MulAdd(share, ours - theirs, cross);
        }
        out->original.sum += sum_of(sum);
        out->other.sum += sum_of(other_sum);
        out->cross += sum_of(cross);
      }
    }
  }
};

}  // namespace

ModelKernels& model_kernels() {
  static VectorModelKernels stateless;
  return stateless;
}

}  // namespace quantscope::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
