#pragma once

#include "engine/quantize/error_metrics.h"
#include "engine/quantize/quantizer.h"

namespace quantscope {

// Returns the error metrics of each trial. Each chunk is read once and serves every trial while it is in the
// cache, and no codes are stored. Formats that the backend has no kernel for run on the processor.
std::vector<ErrorMetrics> measure(const TensorView& view, const std::vector<Trial>& trials,
                                  Execution& execution);

}  // namespace quantscope
