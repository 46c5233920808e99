// A format made ready for one tensor: whatever must be known of the whole tensor before a chunk can be coded.
#pragma once

#include <vector>

#include "engine/backends/chunking.h"
#include "engine/backends/execution.h"
#include "engine/formats/format.h"

namespace quantscope {

// A format, and the threshold at which values are clipped before it sees them.
struct Trial {
  Format format;
  float clip = FLT_MAX;
};

struct Quantizer {
  math::CodingArgs coding;
  Blocks blocks;
  Fitting fitting = Fitting::none;
  std::vector<math::Extent> long_block_extents;
  std::vector<float> group_absmax;

  // For one kernel call on that worker.
  [[nodiscard]] math::CodingArgs decoding_for(const Run& run, WorkerQueue& worker) const;
  // The same, with the scales searched if the format does that. The run's values are in the backend's memory.
  [[nodiscard]] math::CodingArgs coding_for(const Run& run, const Values& values, WorkerQueue& worker) const;
};

inline bool can_run(const Format& format, const Backend& backend) {
  return !format.needs_processor() || backend.sub_block_kernels() != nullptr;
}

// How often the view is read to prepare and then apply these trials.
Count passes_needed(const TensorView& view, const std::vector<Trial>& trials, const Backend& backend);

// Those that need an absmax first share one pass for it. The view is not empty. Throws when a format cannot
// hold it.
std::vector<Quantizer> prepare_quantizers(const TensorView& view, const std::vector<Trial>& trials,
                                          Execution& execution);

}  // namespace quantscope
