// A queue's kernels for Adam. Moments are decoded, updated and encoded in registers or a block at a time.
#pragma once

#include "engine/core/count.h"
#include "engine/math/adam.h"

namespace quantscope {

// One step on a run of values, which is not empty.
struct AdamRun {
  math::AdamStep step;
  math::StateCoding coding;
  math::AdamState state;
  float* parameters;
  const float* gradients;
  // If not null, 8-bit codecs write how many v were positive and got the code for zero.
  double* lost_v = nullptr;
};

// A part begins on a block boundary.
inline math::AdamState part_of(const math::StateCoding& coding, const math::AdamState& state, Range part) {
  const Count offset = part.begin * (coding.codec == math::StateCodec::floats ? sizeof(float) : 1);
  const Count first_block = coding.codec == math::StateCodec::dynamic ? part.begin / coding.block : 0;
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
          run.lost_v};
}

class AdamKernels {
 public:
  virtual ~AdamKernels() = default;

  virtual void step_floats(const AdamRun& run) = 0;
  virtual void step_dynamic(const AdamRun& run) = 0;
  // The linear codec needs the new ranges before it can store anything, so it finds the moments twice.
  // The caller puts those ranges into the state when every run of the tensor has stepped.
  virtual void find_ranges(const AdamRun& run, math::MomentRanges* ranges) = 0;
  virtual void step_linear(const AdamRun& run, const math::MomentRanges* ranges) = 0;
  // Stores moments that came from elsewhere. No v is negative.
  virtual void store_dynamic(const float* m, const float* v, const math::StateCoding& coding,
                             const math::AdamState& state) = 0;
};

}  // namespace quantscope
