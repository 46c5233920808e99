// A format made ready for one tensor: whatever must be known of the whole tensor before a chunk can be coded.
#pragma once

#include <vector>

#include "engine/compute/chunking.h"
#include "engine/compute/execution.h"
#include "engine/formats/format.h"

namespace quantscope {

// A format, and the threshold at which values are clipped before it sees them.
struct Trial {
  Format format;
  float clip = FLT_MAX;
};

struct Quantizer {
  math::Coding coding;  // its block is the length of the format's blocks in this tensor
  std::vector<float> long_block_absmax;
  std::vector<float> group_absmax;

  // For one kernel call on that lane.
  [[nodiscard]] math::Coding coding_for(const Run& run, Lane& lane) const;
};

// How often the view is read to prepare and then apply these trials.
Count passes_needed(const TensorView& view, const std::vector<Trial>& trials, const Backend& backend);

// Reads the view once if any trial needs it, for all of them together. The view is not empty.
std::vector<Quantizer> prepare_quantizers(const TensorView& view, const std::vector<Trial>& trials,
                                          Execution& execution);

}  // namespace quantscope
