// Adam's moments for one tensor, in a backend's memory for as long as this lives.
#pragma once

#include <span>
#include <vector>

#include "engine/backends/adam_kernels.h"
#include "engine/backends/execution.h"
#include "engine/formats/optimizers.h"

namespace quantscope {

class OptimizerState {
 public:
  // The moments start at zero. The worker outlives this, and is used by one thread at a time.
  OptimizerState(const Optimizer& optimizer, Count elements, Execution& execution, WorkerQueue& worker);

  // Both arrays are in the backend's memory. On a GPU the step is only queued, unless `lost_v` is asked for:
  // the number of v that were positive before encoding and are zero after it.
  void step(const math::AdamStep& step, float* parameters, const float* gradients, Count* lost_v = nullptr);
  // The same for arrays in host memory.
  void step_on_host(const math::AdamStep& step, std::span<float> parameters, const float* gradients,
                    Count* lost_v = nullptr);

  // Of the buffers themselves.
  [[nodiscard]] StateSize size() const { return {m_.bytes(), v_.bytes(), scales_.bytes()}; }
  // The decoded moments of a part, which begins on a block boundary.
  [[nodiscard]] std::vector<math::Moments> moments(Range part) const;

 private:
  template <class Work>
  void for_each_part(const AdamRun& run, const Work& work);
  void step_parts(const AdamRun& run, const math::MomentRanges* ranges, Count* lost_v);

  Execution& execution_;
  WorkerQueue& worker_;
  Count elements_;
  math::StateCoding coding_;
  Buffer m_;
  Buffer v_;
  Buffer scales_;
};

// For state in host memory.
void decode_moments(const math::StateCoding& coding, const math::AdamState& state, math::Moments* out);

}  // namespace quantscope
