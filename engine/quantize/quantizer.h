// Prepares a format for one tensor, by finding all that must be known of the whole tensor before a chunk can
// be coded.
#pragma once

#include <algorithm>
#include <vector>

#include "engine/backends/chunking.h"
#include "engine/backends/execution.h"
#include "engine/formats/format.h"

namespace quantscope {

class RotatedSource;
struct PackedTensor;

// A format, and the threshold at which values are clipped before it sees them.
struct Trial {
  Format format;
  float clip = FLT_MAX;
};

// A format that has been prepared for one tensor.
struct Quantizer {
  math::CodingArgs coding;
  Blocks blocks;
  Fitting fitting = Fitting::none;
  std::vector<math::Extent> long_block_extents;  // one for each block, if blocks are longer than a chunk
  std::vector<float> group_absmax;               // one for each group of double-quantized scales
  // If the format rotates, all else here is about these values, and only round_trip.h undoes the rotation.
  std::shared_ptr<const RotatedSource> rotated;

  // Sets all of a packed tensor that belongs to the whole of it.
  void copy_constants(PackedTensor& packed) const;
  // Returns the arguments with which a kernel on this worker restores the run.
  [[nodiscard]] math::CodingArgs decoding_for(const Run& run, WorkerQueue& worker) const;
  // Returns the arguments with which a kernel quantizes the run, after searching its scales if the format
  // does that. The values must be in the backend's memory.
  [[nodiscard]] math::CodingArgs coding_for(const Run& run, const Values& values, WorkerQueue& worker) const;
};

inline bool can_run(const Format& format, const Backend& backend) {
  return !format.needs_processor() || backend.sub_block_kernels() != nullptr;
}

inline Execution& execution_for(const Format& format, Execution& execution) {
  return can_run(format, execution.backend()) ? execution : execution.on_processor();
}
// Returns the name of the backend that runs this format in a job of the named one.
inline std::string backend_for(const Format& format, const std::string& of_job) {
  return of_job == "cuda" && format.needs_processor() ? "cpu" : of_job;
}

// Calls measure(trials, execution) for the trials that the backend can run and for the others, and returns
// their results in the order of all the trials.
template <class Measure>
auto split_by_backend(const std::vector<Trial>& trials, Execution& execution, const Measure& measure) {
  decltype(measure(trials, execution)) results(trials.size());
  for (const bool stays : {true, false}) {
    const auto belongs = [&](const Trial& trial) {
      return can_run(trial.format, execution.backend()) == stays;
    };
    std::vector<Trial> own;
    std::ranges::copy_if(trials, std::back_inserter(own), belongs);
    if (own.empty()) continue;
    const auto found = measure(own, stays ? execution : execution.on_processor());
    for (std::size_t i = 0, next = 0; i < trials.size(); ++i) {
      if (belongs(trials[i])) results[i] = found[next++];
    }
  }
  return results;
}

// Returns how often the view is read to prepare and then apply these trials.
Count passes_needed(const TensorView& view, const std::vector<Trial>& trials, const Backend& backend);

// Returns a quantizer for each trial. The trials that need absmax values beforehand share one pass. The view
// must not be empty. Throws if a format cannot hold the view or cannot run on the backend.
std::vector<Quantizer> prepare_quantizers(const TensorView& view, const std::vector<Trial>& trials,
                                          Execution& execution);

// Returns the scale that all blocks share, in a format that has one, for a tensor of this largest magnitude.
float tensor_scale_for(const math::Coding& coding, float absmax);

}  // namespace quantscope
