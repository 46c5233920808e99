// Quantizes and restores activations, keys and values where they are, in the backend's memory.
#pragma once

#include <optional>

#include "engine/backends/model_kernels.h"
#include "engine/backends/worker_queue.h"
#include "engine/formats/format.h"

namespace quantscope {

// Returns why no runtime could apply the format while a model runs, or an empty string if one could.
std::string activation_obstacle(const Format& format);

// Returns whether a scale of the format is shared by all tokens, so that calibration can fix it beforehand.
bool has_static_scale(const Format& format);

// Returns the restored values, in the worker's memory. The format must be able to hold the matrix's rows.
// `range` gives the largest positive and negative magnitudes for a static scale, to which values are clipped.
// Without it, every scale comes from the values themselves.
DeviceMatrix restore_activations(DeviceMatrix values, const Format& format, std::optional<math::Extent> range,
                                 WorkerQueue& worker);

}  // namespace quantscope
