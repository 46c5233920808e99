// The kernels that run a language model. engine/backends/model_kernels.h says what each computes.
#pragma once

#include "engine/backends/cuda/tiles.h"
#include "engine/backends/model_kernels.h"

namespace quantscope::cuda {

// A group computes a square of the product, and each of its threads computes four of those values.
constexpr unsigned kProductSide = 32;
constexpr unsigned kProductDepth = 16;

// The next values of the square's rows of both factors, with the depth as the outer index.
struct ProductSlabs {
  Registers<float, kProductSide * kProductDepth> inputs;
  Registers<float, kProductSide * kProductDepth> weight;
};

template <class Float>
QS_KERNEL void product_kernel(DeviceMatrix inputs, DeviceMatrix weight, bool adds, Float* out) {
  constexpr unsigned kHalf = kProductSide / 2;
  auto& slabs = device::shared<ProductSlabs>();
  const Count across = math::divide_up(weight.rows, kProductSide);
  const Count first_row = device::group_index() / across * kProductSide;
  const Count first_column = device::group_index() % across * kProductSide;
  const unsigned row = device::thread_in_group() / kHalf;
  const unsigned column = device::thread_in_group() % kHalf;
  Registers<float, 4> sums{};
  for (Count first = 0; first < inputs.columns; first += kProductDepth) {
    const auto fetch = [&](const DeviceMatrix& matrix, Count at) {
      const bool is_inside = at < matrix.rows && first + column < matrix.columns;
      return is_inside ? matrix.data[at * matrix.columns + first + column] : 0.0F;
    };
    for (unsigned own = row; own < kProductSide; own += kHalf) {
      slabs.inputs.at[column * kProductSide + own] = fetch(inputs, first_row + own);
      slabs.weight.at[column * kProductSide + own] = fetch(weight, first_column + own);
    }
    device::barrier();
    for (unsigned at = 0; at < kProductDepth * kProductSide; at += kProductSide) {
      QS_UNROLL
      for (unsigned i = 0; i < 4; ++i)
        sums.at[i] = fmaf(slabs.inputs.at[at + row + i / 2 * kHalf],
                          slabs.weight.at[at + column + i % 2 * kHalf], sums.at[i]);
    }
    device::barrier();
  }
  QS_UNROLL
  for (unsigned i = 0; i < 4; ++i) {
    const Count own_row = first_row + (row + i / 2 * kHalf);
    const Count own_column = first_column + (column + i % 2 * kHalf);
    if (own_row >= inputs.rows || own_column >= weight.rows) continue;
    Float& target = out[own_row * weight.rows + own_column];
    target = (adds ? target : 0) + sums.at[i];
  }
}

template <class Float>
QS_KERNEL void repeat_row_kernel(const Float* row, Count columns, Count count, Float* out) {
  if (thread_index() < count) out[thread_index()] = row[thread_index() % columns];
}

// A warp takes one head of one position. Its lanes share out the head's values, and pass over the keys once,
// rescaling their sums whenever the largest score rises.
template <class Float>
QS_KERNEL void attention_kernel(Attention attention) {
  constexpr unsigned kOwn = kLargestHead / kWarp;
  const Count size = attention.head_size;
  const Count width = attention.queries.columns;
  const Count shared_width = attention.keys.columns;
  const Count start = thread_index() / kWarp * size;
  const Count end = start / width + 1;
  if (end > attention.queries.rows) return;
  const Count column = start % width / size / (width / shared_width) * size;
  const auto own = [&](const Float* head, unsigned i) {
    return i * kWarp + lane() < size ? head[i * kWarp + lane()] : 0.0F;
  };
  Registers<Float, kOwn> query;
  Registers<Float, kOwn> mixed{};
  QS_UNROLL
  for (unsigned i = 0; i < kOwn; ++i) query.at[i] = own(attention.queries.data + start, i);
  Float top = -FLT_MAX;
  Float total = 0;
  for (Count position = end - math::smaller(end, attention.window); position < end; ++position) {
    const Count at = position * shared_width + column;
    Float score = 0;
    QS_UNROLL
    for (unsigned i = 0; i < kOwn; ++i) score = fmaf(query.at[i], own(attention.keys.data + at, i), score);
    score = sum_of_lanes(score) * attention.scale;
    const Float new_top = math::larger(top, score);
    const Float kept = expf(top - new_top);
    const Float share = expf(score - new_top);
    top = new_top;
    total = fmaf(total, kept, share);
    QS_UNROLL
    for (unsigned i = 0; i < kOwn; ++i)
      mixed.at[i] = fmaf(mixed.at[i], kept, share * own(attention.values.data + at, i));
  }
  QS_UNROLL
  for (unsigned i = 0; i < kOwn; ++i) {
    if (i * kWarp + lane() < size) attention.out[start + (i * kWarp + lane())] = mixed.at[i] / total;
  }
}

// A warp takes a row.
template <class Float>
QS_KERNEL void normalize_kernel(DeviceMatrix values, Normalization how, Float* out) {
  const Count row = thread_index() / kWarp;
  if (row >= values.rows) return;
  const Float* own = values.data + row * values.columns;
  const auto length = static_cast<Float>(values.columns);
  Float sum = 0;
  if (how.centres) for_each_own({0, values.columns}, [&](Count i) { sum += own[i]; });
  const Float mean = sum_of_lanes(sum) / length;
  Float squares = 0;
  for_each_own({0, values.columns}, [&](Count i) { squares = fmaf(own[i] - mean, own[i] - mean, squares); });
  const Float factor = 1 / sqrtf(sum_of_lanes(squares) / length + how.epsilon);
  for_each_own({0, values.columns}, [&](Count i) {
    out[row * values.columns + i] =
        (own[i] - mean) * factor * how.weight[i] + (how.bias != nullptr ? how.bias[i] : 0);
  });
}

// A thread takes a pair of values.
template <class Float>
QS_KERNEL void rotate_kernel(DeviceMatrix values, Count head_size, const Float* turns) {
  const Count half = head_size / 2;
  const Count within = thread_index() % half;
  const Count at = thread_index() / half * head_size + within;
  if (at >= values.rows * values.columns) return;
  const Float* cosine = turns + at / values.columns * head_size + within;
  const Float first = values.data[at];
  const Float second = values.data[at + half];
  values.data[at] = first * cosine[0] - second * cosine[half];
  values.data[at + half] = second * cosine[0] + first * cosine[half];
}

template <class Float>
QS_KERNEL void activate_kernel(Float* values, Count count, math::Activation activation,
                               const Float* factors) {
  const Count i = thread_index();
  if (i < count) values[i] = math::activate(activation, values[i]) * (factors != nullptr ? factors[i] : 1);
}

template <class Float>
QS_KERNEL void move_rows_kernel(RowMove move) {
  const Count row = thread_index() / move.to.columns;
  const Count column = thread_index() % move.to.columns;
  if (row >= move.rows) return;
  Float& target = move.target(row)[column];
  target = (move.adds ? target : 0) + move.factor(row) * move.source(row)[column];
}

// Every lane of the warp must call it.
QS_DEVICE math::LogitSums warp_logit_sums(const float* logits, Count count, std::uint32_t first_token,
                                          std::uint32_t target) {
  math::LogitSums sums{0, -FLT_MAX};
  for_each_own({0, count}, [&](Count i) { sums.top = math::larger(sums.top, logits[i]); });
  sums.top = largest_of_lanes(sums.top);
  auto first = static_cast<std::uint32_t>(count - 1);
  for_each_own({0, count}, [&](Count i) {
    if (logits[i] == sums.top) first = math::smaller(first, static_cast<std::uint32_t>(i));
    sums.sum += math::is_finite(logits[i]) ? expf(logits[i] - sums.top) : NAN;
  });
  sums.top_index = first_token + ~largest_of_lanes(~first);
  sums.sum = sum_of_lanes(sums.sum);
  if (target - first_token < count) sums.target = logits[target - first_token];
  return sums;
}

// A warp takes a row.
template <class Float>
QS_KERNEL void compare_logits_kernel(LogitTile tile, math::LogitComparison* out) {
  const Count row = thread_index() / kWarp;
  if (row >= tile.original.rows) return;
  const Count count = tile.original.columns;
  const Float* original = tile.original.data + row * count;
  const Float* other = tile.other.data + row * count;
  math::LogitComparison found{warp_logit_sums(original, count, tile.first_token, tile.targets[row]),
                              warp_logit_sums(other, count, tile.first_token, tile.targets[row])};
  for_each_own({0, count}, [&](Count i) {
    found.cross += expf(original[i] - found.original.top) * (original[i] - other[i]);
  });
  found.cross = sum_of_lanes(found.cross);
  if (lane() == 0) out[row] = found;
}

}  // namespace quantscope::cuda
