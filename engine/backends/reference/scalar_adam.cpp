#include "engine/backends/reference/scalar_adam.h"

#include <algorithm>

#include "engine/math/moment_draws.h"
#include "engine/math/moment_levels.h"

namespace quantscope {
namespace {

using math::Moments;

// Passes over each block twice. It calls moments_at(index, block) in both passes, and visit(index, moments,
// codes) in the second.
template <class MomentsAt, class Visitor>
void store_blocks(const math::StateCoding& coding, const math::AdamState& state, const MomentsAt& moments_at,
                  const Visitor& visit) {
  for (Count begin = 0, block = 0; begin < state.count; begin += coding.block, ++block) {
    const Count end = std::min(begin + coding.block, state.count);
    Moments absmax = coding.first_absmax();
    for (Count i = begin; i < end; ++i)
      absmax = math::widen_absmax(absmax, math::storable(moments_at(i, block)));
    for (Count i = begin; i < end; ++i) {
      const Moments moments = moments_at(i, block);
      const math::MomentCodes codes =
          math::encode_dynamic(coding, math::storable(moments), math::multipliers_for(absmax));
      math::store_codes(state, i, codes);
      visit(i, moments, codes);
    }
    static_cast<Moments*>(state.scales)[block] = absmax;
  }
}

// Steps one block, and returns the number of positive v that it stored as zero.
template <class Levels>
Count step_block(const AdamRun& run, Range block, Moments& scales) {
  const Moments last_scales = scales;
  const auto moments_at = [&](Count i) {
    return math::next_moments(run.step, Levels::decode(Levels::load(run.state, i), last_scales),
                              run.gradients[i]);
  };
  Moments absmax = run.coding.first_absmax();
  for (Count i = block.begin; i < block.end; ++i)
    absmax = math::widen_absmax(absmax, math::storable(moments_at(i)));
  scales = Levels::scales_for(absmax);
  Count lost = 0;
  for (Count i = block.begin; i < block.end; ++i) {
    const Moments moments = moments_at(i);
    const Moments finite = math::storable(moments);
    run.parameters[i] = math::next_parameter(run.coding, run.step, run.parameters[i], moments);
    const math::MomentCodes codes =
        run.coding.is_stochastic
            ? Levels::template encode<true>(run.coding, finite, scales, math::draws_at(run.draws, i))
            : Levels::template encode<false>(run.coding, finite, scales, {});
    Levels::store(run.state, i, codes);
    lost += finite.v > 0 && Levels::decode(codes, {1, 1}).v == 0 ? 1 : 0;
  }
  return lost;
}

Moments next_linear_moments(const AdamRun& run, Count index) {
  const math::LinearGrids grids =
      math::linear_grids(*static_cast<const math::MomentRanges*>(run.state.scales));
  return math::next_moments(run.step, math::decode_linear(grids, math::load_codes(run.state, index)),
                            run.gradients[index]);
}

class ScalarAdamKernels final : public AdamKernels {
 public:
  void step_floats(const AdamRun& run) override {
    auto* m = static_cast<float*>(run.state.m);
    auto* v = static_cast<float*>(run.state.v);
    for (Count i = 0; i < run.state.count; ++i) {
      const Moments moments = math::next_moments(run.step, {m[i], v[i]}, run.gradients[i]);
      run.parameters[i] = math::next_parameter(run.step, run.parameters[i], moments);
      m[i] = moments.m;
      v[i] = moments.v;
    }
  }

  void step_levels(const AdamRun& run) override {
    Count lost = 0;
    math::with_levels_of(run.coding.codec, [&]<class Levels>(Levels) {
      const Count length = Levels::kHasScales ? run.coding.block : run.state.count;
      Moments ones{1, 1};
      for (Count begin = 0; begin < run.state.count; begin += length)
        lost += step_block<Levels>(
            run, {begin, std::min(begin + length, run.state.count)},
            Levels::kHasScales ? static_cast<Moments*>(run.state.scales)[begin / length] : ones);
    });
    if (run.lost_v != nullptr) *run.lost_v = static_cast<double>(lost);
  }

  void step_dynamic(const AdamRun& run) override {
    const auto moments_at = [&](Count i, Count block) {
      const Moments absmax = static_cast<const Moments*>(run.state.scales)[block];
      return math::next_moments(run.step, math::decode_dynamic(math::load_codes(run.state, i), absmax),
                                run.gradients[i]);
    };
    double lost = 0;
    store_blocks(run.coding, run.state, moments_at, [&](Count i, Moments moments, math::MomentCodes codes) {
      run.parameters[i] = math::next_parameter(run.coding, run.step, run.parameters[i], moments);
      lost += math::storable(moments).v > 0 && codes.v == 0 ? 1 : 0;
    });
    if (run.lost_v != nullptr) *run.lost_v = lost;
  }

  void find_ranges(const AdamRun& run, math::MomentRanges* ranges) override {
    *ranges = {};
    for (Count i = 0; i < run.state.count; ++i) {
      const Moments moments = math::storable(next_linear_moments(run, i));
      math::merge(*ranges, {moments, moments});
    }
  }

  void step_linear(const AdamRun& run, const math::MomentRanges* ranges) override {
    const math::LinearGrids grids = math::linear_grids(*ranges);
    double lost = 0;
    for (Count i = 0; i < run.state.count; ++i) {
      const Moments moments = next_linear_moments(run, i);
      run.parameters[i] = math::next_parameter(run.step, run.parameters[i], moments);
      const math::MomentCodes codes =
          math::encode_linear(run.coding, grids, math::storable(moments), run.draws, i);
      math::store_codes(run.state, i, codes);
      lost += math::storable(moments).v > 0 && math::linear_value(grids.v, codes.v) == 0 ? 1 : 0;
    }
    if (run.lost_v != nullptr) *run.lost_v = lost;
  }

  void store_dynamic(const float* m, const float* v, const math::StateCoding& coding,
                     const math::AdamState& state) override {
    store_blocks(
        coding, state, [&](Count i, Count) { return Moments{m[i], v[i]}; },
        [](Count, Moments, math::MomentCodes) {});
  }
};

}  // namespace

AdamKernels& scalar_adam_kernels() {
  static ScalarAdamKernels stateless;
  return stateless;
}

}  // namespace quantscope
