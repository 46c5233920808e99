// The kernels of the straight-through estimators. Those with `slots` leave each warp's sums there.
#pragma once

#include "engine/backends/cuda/warp_sums.h"
#include "engine/backends/gradient_kernels.h"

namespace quantscope::cuda {

// Runs the forward and backward passes. A thread holds four adjacent values, so that a warp's loads and
// stores are contiguous. The shaping is a template argument, so that the loop does not branch on it.
template <math::Shaping kShaping>
QS_KERNEL void ste_kernel(math::Ste ste, SteArrays arrays, double* slots) {
  ste.shaping = kShaping;
  if (is_idle_warp(arrays.count)) return;
  double sum = 0;
  for_each_quad(arrays.count, [&](Count first) {
    const Quad values = load_items<kQuad>(arrays.values, first, arrays.count);
    const Quad upstream = load_items<kQuad>(arrays.upstream, first, arrays.count);
    Quad forward;
    Quad gradient;
    QS_UNROLL
    for (unsigned i = 0; i < kQuad; ++i) {
      const math::Rounded value = math::round_to_code(ste, values.at[i]);
      forward.at[i] = value.forward;
      gradient.at[i] = math::input_gradient(ste, value, upstream.at[i]);
      // Past the end the upstream gradient is zero.
      if (ste.step_rule != math::StepRule::none)
        sum += static_cast<double>(upstream.at[i]) * static_cast<double>(math::step_slope(ste, value));
    }
    store_items(forward, arrays.forward, first, arrays.count);
    store_items(gradient, arrays.input_gradient, first, arrays.count);
  });
  leave_warp_total(sum, slots);
}

template <class Float>
QS_KERNEL void smooth_kernel(math::Smoothing smoothing, const Float* values, Count count, Float* slopes) {
  const Count index = thread_index();
  if (index < count) slopes[index] = math::smoothed_slope(smoothing, values[index]);
}

template <class Float>
QS_KERNEL void probe_kernel(math::Ste ste, const Float* values, const Float* upstream, const Float* slopes,
                            Count count, math::ProbeSums* slots) {
  if (is_idle_warp(count)) return;
  math::ProbeSums sums;
  for_each_own(own_stretch(count),
               [&](Count i) { math::add_probe(sums, ste, values[i], upstream[i], slopes[i]); });
  leave_warp_total(sums, slots);
}

template <class Float>
QS_KERNEL void step_error_kernel(math::Ste ste, const Float* values, Count count,
                                 math::StepErrorSums* slots) {
  if (is_idle_warp(count)) return;
  math::StepErrorSums sums;
  for_each_own(own_stretch(count), [&](Count i) { math::add_step_error(sums, ste, values[i]); });
  leave_warp_total(sums, slots);
}

}  // namespace quantscope::cuda
