// A queue's kernels for Adam. Moments are decoded, updated and encoded in registers or a block at a time.
#pragma once

#include "engine/core/count.h"
#include "engine/math/adam.h"

namespace quantscope {

// The arguments of one Adam step on a run of values, which must not be empty. Pointers are in the backend's
// memory.
struct AdamRun {
  math::AdamStep step;
  math::StateCoding coding;
  math::AdamState state;
  float* parameters;
  const float* gradients;
  // If this is not null, all kernels but that for floats write the number of positive v that they encoded as
  // zero.
  double* lost_v = nullptr;
  math::MomentDraws draws{};
};

// These narrow a state or a run to a range of its values, which must begin on a block boundary.
inline math::AdamState part_of(const math::StateCoding& coding, const math::AdamState& state, Range part) {
  const Count offset = part.begin * coding.code_bits() / 8;
  const Count first_block = coding.has_blocks() ? part.begin / coding.block : 0;
  return {part.size(), static_cast<std::uint8_t*>(state.m) + offset,
          static_cast<std::uint8_t*>(state.v) + offset,
          static_cast<math::Moments*>(state.scales) + first_block};
}

inline AdamRun part_of(const AdamRun& run, Range part) {
  return {run.step,
          run.coding,
          part_of(run.coding, run.state, part),
          run.parameters + part.begin,
          run.gradients + part.begin,
          run.lost_v,
          {run.draws.seed, run.draws.stream, run.draws.update, run.draws.first + part.begin}};
}

// Each step_ kernel updates the parameters and the moments.
class AdamKernels {
 public:
  virtual ~AdamKernels() = default;

  // Calls the kernel that suits the run. `ranges` are as for step_linear().
  void step(const AdamRun& run, const math::MomentRanges* ranges) {
    if (run.coding.codec == math::StateCodec::floats) return step_floats(run);
    if (run.coding.codec == math::StateCodec::linear) return step_linear(run, ranges);
    run.coding.codec == math::StateCodec::dynamic && !run.coding.is_stochastic ? step_dynamic(run)
                                                                               : step_levels(run);
  }

  virtual void step_floats(const AdamRun& run) = 0;
  // This one serves all that math::with_levels_of() does. The next is faster, but rounds only to nearest.
  virtual void step_levels(const AdamRun& run) = 0;
  virtual void step_dynamic(const AdamRun& run) = 0;
  // The linear codec needs the ranges of the new moments before it can store any, so both of its passes
  // compute them. The caller copies those ranges into the state after every run of the tensor has stepped.
  virtual void find_ranges(const AdamRun& run, math::MomentRanges* ranges) = 0;
  virtual void step_linear(const AdamRun& run, const math::MomentRanges* ranges) = 0;
  // Encodes given moments into the state without taking a step. No v may be negative.
  virtual void store_dynamic(const float* m, const float* v, const math::StateCoding& coding,
                             const math::AdamState& state) = 0;
};

}  // namespace quantscope
