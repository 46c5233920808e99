#pragma once

#include "engine/quantize/error_metrics.h"
#include "engine/quantize/quantizer.h"

namespace quantscope {

// The fused analysis: each chunk is read once, and serves every trial while it is in cache.
std::vector<ErrorMetrics> measure(const TensorView& view, const std::vector<Trial>& trials,
                                  Execution& execution);

}  // namespace quantscope
