// Adam's kernels for float32 moments, and for moments that are coded linearly over the tensor's range.
#pragma once

#include "engine/backends/adam_kernels.h"
#include "engine/backends/cuda/warp_sums.h"
#include "engine/math/moment_draws.h"

namespace quantscope::cuda {

QS_DEVICE math::Moments absmax_of_lanes(math::Moments own) {
  return {largest_of_lanes(own.m), largest_of_lanes(own.v)};
}

// A thread's four parameters with their gradients.
struct SteppedQuad {
  Quad parameters;
  Quad gradients;

  QS_DEVICE SteppedQuad(const AdamRun& run, Count first)
      : parameters(load_items<kQuad>(run.parameters, first, run.state.count)),
        gradients(load_items<kQuad>(run.gradients, first, run.state.count)) {}

  QS_DEVICE math::Moments step(const AdamRun& run, unsigned i, math::Moments last) {
    const math::Moments moments = math::next_moments(run.step, last, gradients.at[i]);
    parameters.at[i] = math::next_parameter(run.coding, run.step, parameters.at[i], moments);
    return moments;
  }

  QS_DEVICE void store(const AdamRun& run, Count first) const {
    store_items(parameters, run.parameters, first, run.state.count);
  }
};

// A thread's four values of each moment, as they are stored.
template <class T>
struct StoredQuads {
  Registers<T, kQuad> m;
  Registers<T, kQuad> v;

  static QS_DEVICE StoredQuads load(const math::AdamState& state, Count first) {
    return {load_items<kQuad>(static_cast<T*>(state.m), first, state.count),
            load_items<kQuad>(static_cast<T*>(state.v), first, state.count)};
  }

  template <class Pair>
  QS_DEVICE void set(unsigned i, Pair pair) {
    m.at[i] = static_cast<T>(pair.m);
    v.at[i] = static_cast<T>(pair.v);
  }

  QS_DEVICE void store(const math::AdamState& state, Count first) const {
    store_items(m, static_cast<T*>(state.m), first, state.count);
    store_items(v, static_cast<T*>(state.v), first, state.count);
  }
};

template <class Float>
QS_KERNEL void float_step_kernel(AdamRun run) {
  for_each_quad(run.state.count, [&](Count first) {
    SteppedQuad quad(run, first);
    auto stored = StoredQuads<Float>::load(run.state, first);
    QS_UNROLL
    for (unsigned i = 0; i < kQuad; ++i) stored.set(i, quad.step(run, i, {stored.m.at[i], stored.v.at[i]}));
    quad.store(run, first);
    stored.store(run.state, first);
  });
}

// Returns a positive integer with the same order as the float, so that atomic maxima can find ranges.
QS_DEVICE std::uint32_t ordered_key(float value) {
  const std::uint32_t bits = math::bits_of(value);
  return (bits >> 31U) != 0 ? ~bits : bits | 0x80000000U;
}

QS_DEVICE float float_of_key(std::uint32_t key) {
  return math::float_from_bits((key >> 31U) != 0 ? key & 0x7FFFFFFFU : ~key);
}

constexpr unsigned kRangeKeys = 4;

// Finds the ranges of the next moments as kRangeKeys keys, which must start at zero. ranges_kernel decodes
// them.
template <class Code>
QS_KERNEL void range_keys_kernel(AdamRun run, std::uint32_t* keys) {
  const Count count = run.state.count;
  if (is_idle_warp(count)) return;
  const math::LinearGrids grids =
      math::linear_grids(*static_cast<const math::MomentRanges*>(run.state.scales));
  math::MomentRanges ranges;
  for_each_quad(count, [&](Count first) {
    const Quad gradients = load_items<kQuad>(run.gradients, first, count);
    const auto codes = StoredQuads<Code>::load(run.state, first);
    QS_UNROLL
    for (unsigned i = 0; i < kQuad; ++i) {
      const math::Moments moments = math::storable(math::next_moments(
          run.step, math::decode_linear(grids, {codes.m.at[i], codes.v.at[i]}), gradients.at[i]));
      if (first + i < count) math::merge(ranges, {moments, moments});
    }
  });
  const Registers<float, kRangeKeys> extremes{{-ranges.low.m, -ranges.low.v, ranges.high.m, ranges.high.v}};
  QS_UNROLL
  for (unsigned i = 0; i < kRangeKeys; ++i) {
    const float largest = largest_of_lanes(extremes.at[i]);
    if (lane() == 0) device::atomic_max(keys + i, ordered_key(largest));
  }
}

template <class Key>
QS_KERNEL void ranges_kernel(const Key* keys, math::MomentRanges* ranges) {
  if (thread_index() != 0) return;
  *ranges = {};
  math::merge(*ranges, {{-float_of_key(keys[0]), -float_of_key(keys[1])},
                        {float_of_key(keys[2]), float_of_key(keys[3])}});
}

// Takes one step, and encodes the moments over `ranges`. Unless `slots` is null, it receives each warp's
// count of positive v that were stored as zero.
template <class Code>
QS_KERNEL void linear_step_kernel(AdamRun run, const math::MomentRanges* ranges, double* slots) {
  if (is_idle_warp(run.state.count)) return;
  const math::LinearGrids last =
      math::linear_grids(*static_cast<const math::MomentRanges*>(run.state.scales));
  const math::LinearGrids next = math::linear_grids(*ranges);
  unsigned lost = 0;
  for_each_quad(run.state.count, [&](Count first) {
    SteppedQuad quad(run, first);
    auto stored = StoredQuads<Code>::load(run.state, first);
    QS_UNROLL
    for (unsigned i = 0; i < kQuad; ++i) {
      if (first + i >= run.state.count) continue;
      const math::Moments moments =
          math::storable(quad.step(run, i, math::decode_linear(last, {stored.m.at[i], stored.v.at[i]})));
      const math::MomentCodes codes = math::encode_linear(run.coding, next, moments, run.draws, first + i);
      stored.set(i, codes);
      lost += moments.v > 0 && math::linear_value(next.v, codes.v) == 0 ? 1 : 0;
    }
    quad.store(run, first);
    stored.store(run.state, first);
  });
  if (slots != nullptr) leave_warp_total(static_cast<double>(lost), slots);
}

}  // namespace quantscope::cuda
