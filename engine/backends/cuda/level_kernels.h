// Adam's kernel for the levels of engine/math/moment_levels.h.
#pragma once

#include "engine/backends/cuda/moment_kernels.h"
#include "engine/math/moment_levels.h"

namespace quantscope::cuda {

// A warp passes over each of its blocks twice, first to find the absmax. Levels without scales need one pass.
// `values_per_warp` must be a multiple of the block length. Unless `slots` is null, it receives each warp's
// count of positive v that were stored as zero.
template <class Levels, bool kIsStochastic>
QS_KERNEL void level_step_kernel(AdamRun run, Count values_per_warp, double* slots) {
  constexpr Count kInByte = Levels::kBits == 4 ? 2 : 1;  // One thread writes all codes of a byte.
  const Count begin = thread_index() / kWarp * values_per_warp;
  if (begin >= run.state.count) return;
  auto* all_scales = static_cast<math::Moments*>(run.state.scales);
  unsigned lost = 0;
  const auto step_block = [&](Count block, Positions part) {
    const math::Moments last_scales = Levels::kHasScales ? all_scales[block] : math::Moments{1, 1};
    const auto for_each_moment = [&](const auto& visit) {
      for_each_own({part.begin / kInByte, part.end / kInByte}, [&](Count byte) {
        for (Count i = byte * kInByte; i < (byte + 1) * kInByte; ++i)
          visit(i, math::next_moments(run.step, Levels::decode(Levels::load(run.state, i), last_scales),
                                      run.gradients[i]));
      });
    };
    math::Moments absmax = run.coding.first_absmax();
    if constexpr (Levels::kHasScales) {
      for_each_moment([&](Count, math::Moments moments) {
        absmax = math::widen_absmax(absmax, math::storable(moments));
      });
      absmax = absmax_of_lanes(absmax);
    }
    const math::Moments scales = Levels::scales_for(absmax);
    for_each_moment([&](Count i, math::Moments moments) {
      const math::Moments finite = math::storable(moments);
      run.parameters[i] = math::next_parameter(run.coding, run.step, run.parameters[i], moments);
      const math::MomentCodes codes = Levels::template encode<kIsStochastic>(
          run.coding, finite, scales, kIsStochastic ? math::draws_at(run.draws, i) : math::Moments{});
      Levels::store(run.state, i, codes);
      lost += finite.v > 0 && Levels::decode(codes, {1, 1}).v == 0 ? 1 : 0;
    });
    if (Levels::kHasScales && lane() == 0) all_scales[block] = scales;
  };
  for_each_part({begin, math::smaller(begin + values_per_warp, run.state.count)},
                Levels::kHasScales ? run.coding.block : values_per_warp, 0, step_block);
  if (slots != nullptr) leave_warp_total(static_cast<double>(lost), slots);
}

}  // namespace quantscope::cuda
