// The stored moments of Adam, and the update that reads and rewrites them.
#pragma once

#include <span>
#include <vector>

#include "engine/backends/adam_kernels.h"
#include "engine/backends/execution.h"
#include "engine/formats/optimizers.h"

namespace quantscope {

// Holds the two moments of one tensor in the backend's memory, encoded as the optimizer specifies.
class OptimizerState {
 public:
  // The moments start at zero. The worker must outlive this object, and only one thread may use it at a time.
  // `draws` selects the random numbers of stochastic rounding.
  OptimizerState(const Optimizer& optimizer, Count elements, Execution& execution, WorkerQueue& worker,
                 math::MomentDraws draws = {});

  // Updates the moments and the parameters. Both arrays must be in the backend's memory. If `lost_v` is
  // given, it receives the number of positive v that were encoded as zero; otherwise a GPU only queues the
  // work.
  void step(const math::AdamStep& step, float* parameters, const float* gradients, Count* lost_v = nullptr);
  // Does the same for arrays in host memory, and waits for the result.
  void step_on_host(const math::AdamStep& step, std::span<float> parameters, const float* gradients,
                    Count* lost_v = nullptr);

  // Returns the sizes of the buffers that were allocated.
  [[nodiscard]] StateSize size() const { return {m_.bytes(), v_.bytes(), scales_.bytes()}; }
  // Decodes the moments of a range, which must begin on a block boundary.
  [[nodiscard]] std::vector<math::Moments> moments(Range part) const;

 private:
  template <class Work>
  void for_each_part(const AdamRun& run, const Work& work);
  void step_parts(const AdamRun& run, const math::MomentRanges* ranges, Count* lost_v);

  Execution& execution_;
  WorkerQueue& worker_;
  Count elements_;
  math::StateCoding coding_;
  math::MomentDraws draws_;
  Buffer m_;
  Buffer v_;
  Buffer scales_;
};

// Encodes and decodes finite moments that begin on a block boundary; no v may be negative. `ranges` are those
// of the whole tensor, if the codecs need them, and `first` is the moments' place in it. The result is valid
// until the worker's current scope ends.
std::span<const math::Moments> round_trip_moments(const CodecPair& codecs, std::span<const float> m,
                                                  std::span<const float> v, const math::MomentRanges& ranges,
                                                  Count first, WorkerQueue& worker);

}  // namespace quantscope
