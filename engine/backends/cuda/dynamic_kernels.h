// Adam's kernels for moments that are coded with the dynamic tables. Each group of threads keeps the tables
// in shared memory.
#pragma once

#include "engine/backends/cuda/moment_kernels.h"

namespace quantscope::cuda {

// A table's entries, and the boundary above each entry.
struct SharedTable {
  Registers<float, math::kDynamicCodes> values;
  Registers<float, math::kDynamicCodes> boundaries;

  [[nodiscard]] QS_DEVICE int nearest(float value) const {
    int code = 0;
    QS_UNROLL
    for (int stride = math::kDynamicCodes / 2; stride > 0; stride /= 2)
      code += value > boundaries.at[code + stride - 1] ? stride : 0;
    return code;
  }
};

// The signed table for m, and the unsigned table for v.
struct SharedTables {
  SharedTable m;
  SharedTable v;

  [[nodiscard]] QS_DEVICE math::Moments decode(math::MomentCodes codes, math::Moments absmax) const {
    return {m.values.at[codes.m] * absmax.m, v.values.at[codes.v] * absmax.v};
  }

  [[nodiscard]] QS_DEVICE math::MomentCodes encode(const math::StateCoding& coding, math::Moments moments,
                                                   math::Moments multipliers) const {
    return math::keep_off_zero(coding, moments,
                               {m.nearest(moments.m * multipliers.m), v.nearest(moments.v * multipliers.v)});
  }
};

// Fills the tables in shared memory. Every thread of the group must call it.
QS_DEVICE const SharedTables& share_tables() {
  static_assert(kGroupThreads == math::kDynamicCodes);
  auto& tables = device::shared<SharedTables>();
  const auto code = static_cast<int>(device::thread_in_group());
  tables.m.values.at[code] = math::dynamic_value(math::Sign::both, code);
  tables.v.values.at[code] = math::dynamic_value(math::Sign::positive, code);
  tables.m.boundaries.at[code] = math::dynamic_boundary(math::Sign::both, code);
  tables.v.boundaries.at[code] = math::dynamic_boundary(math::Sign::positive, code);
  device::barrier();
  return tables;
}

// Takes one Adam step if a block is exactly one tile, which a warp holds in its registers. Unless `slots` is
// null, it receives each warp's count of positive v that were stored as zero.
template <class Code>
QS_KERNEL void tile_step_kernel(AdamRun run, double* slots) {
  constexpr unsigned kQuads = kPack / kQuad;
  const SharedTables& tables = share_tables();
  if (is_idle_warp(run.state.count)) return;
  const Positions stretch = own_stretch(run.state.count);
  unsigned lost = 0;
  for (Count tile = stretch.begin; tile < stretch.end; tile += kTile) {
    auto* stored_absmax = static_cast<math::Moments*>(run.state.scales) + tile / kTile;
    const math::Moments last_absmax = *stored_absmax;
    const auto first_of = [tile](unsigned quad) { return tile + Count{quad * kWarp + lane()} * kQuad; };
    Registers<math::Moments, kPack> held;
    math::Moments absmax = run.coding.first_absmax();
    QS_UNROLL
    for (unsigned k = 0; k < kQuads; ++k) {
      SteppedQuad quad(run, first_of(k));
      const auto codes = StoredQuads<Code>::load(run.state, first_of(k));
      QS_UNROLL
      for (unsigned i = 0; i < kQuad; ++i) {
        const math::Moments moments =
            quad.step(run, i, tables.decode({codes.m.at[i], codes.v.at[i]}, last_absmax));
        held.at[k * kQuad + i] =
            first_of(k) + i < run.state.count ? math::storable(moments) : math::Moments{};
        absmax = math::widen_absmax(absmax, held.at[k * kQuad + i]);
      }
      quad.store(run, first_of(k));
    }
    absmax = absmax_of_lanes(absmax);
    const math::Moments multipliers = math::multipliers_for(absmax);
    QS_UNROLL
    for (unsigned k = 0; k < kQuads; ++k) {
      StoredQuads<Code> stored;
      QS_UNROLL
      for (unsigned i = 0; i < kQuad; ++i) {
        stored.set(i, tables.encode(run.coding, held.at[k * kQuad + i], multipliers));
        lost += held.at[k * kQuad + i].v > 0 && stored.v.at[i] == 0 ? 1 : 0;
      }
      stored.store(run.state, first_of(k));
    }
    if (lane() == 0) *stored_absmax = absmax;
  }
  if (slots != nullptr) leave_warp_total(static_cast<double>(lost), slots);
}

// The two sources of block_kernel's moments. This one takes an Adam step, and the next reads arrays of
// floats.
struct MomentsByStep {
  AdamRun run;

  [[nodiscard]] QS_DEVICE math::Moments last_absmax(Count block) const {
    return static_cast<const math::Moments*>(run.state.scales)[block];
  }
  [[nodiscard]] QS_DEVICE math::Moments at(Count i, const SharedTables& tables, math::Moments absmax) const {
    return math::next_moments(run.step, tables.decode(math::load_codes(run.state, i), absmax),
                              run.gradients[i]);
  }
  QS_DEVICE void apply(Count i, math::Moments moments) const {
    run.parameters[i] = math::next_parameter(run.coding, run.step, run.parameters[i], moments);
  }
};

struct MomentsAsGiven {
  const float* m;
  const float* v;

  [[nodiscard]] static QS_DEVICE math::Moments last_absmax(Count /*block*/) { return {}; }
  [[nodiscard]] QS_DEVICE math::Moments at(Count i, const SharedTables& /*tables*/,
                                           math::Moments /*absmax*/) const {
    return {m[i], v[i]};
  }
  static QS_DEVICE void apply(Count /*i*/, math::Moments /*moments*/) {}
};

// Encodes blocks of any length. A warp passes over each of its blocks twice, first to find the absmax.
// `values_per_warp` must be a multiple of the block length.
template <class Source>
QS_KERNEL void block_kernel(Source source, math::StateCoding coding, math::AdamState state,
                            Count values_per_warp, double* slots) {
  const SharedTables& tables = share_tables();
  const Count begin = thread_index() / kWarp * values_per_warp;
  if (begin >= state.count) return;
  unsigned lost = 0;
  for_each_part({begin, math::smaller(begin + values_per_warp, state.count)}, coding.block, 0,
                [&](Count block, Positions part) {
                  const math::Moments last_absmax = source.last_absmax(block);
                  math::Moments absmax = coding.first_absmax();
                  for_each_own(part, [&](Count i) {
                    absmax = math::widen_absmax(absmax, math::storable(source.at(i, tables, last_absmax)));
                  });
                  absmax = absmax_of_lanes(absmax);
                  const math::Moments multipliers = math::multipliers_for(absmax);
                  for_each_own(part, [&](Count i) {
                    const math::Moments moments = source.at(i, tables, last_absmax);
                    source.apply(i, moments);
                    const math::MomentCodes codes =
                        tables.encode(coding, math::storable(moments), multipliers);
                    math::store_codes(state, i, codes);
                    lost += math::storable(moments).v > 0 && codes.v == 0 ? 1 : 0;
                  });
                  if (lane() == 0) static_cast<math::Moments*>(state.scales)[block] = absmax;
                });
  if (slots != nullptr) leave_warp_total(static_cast<double>(lost), slots);
}

}  // namespace quantscope::cuda
