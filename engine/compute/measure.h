#pragma once

#include "engine/compute/error_metrics.h"
#include "engine/compute/quantizer.h"

namespace quantscope {

// The fused analysis: each chunk is read once, and serves every trial while it is in cache.
std::vector<ErrorMetrics> measure(const TensorView& view, const std::vector<Trial>& trials,
                                  Execution& execution);

}  // namespace quantscope
