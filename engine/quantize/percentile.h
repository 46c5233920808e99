#pragma once

#include "engine/backends/execution.h"

namespace quantscope {

constexpr Count kPercentilePasses = 2;

// Of the finite values' magnitudes, exactly, and interpolated between two of them as NumPy and PyTorch do.
float percentile_magnitude(const TensorView& view, double percent, Execution& execution);

}  // namespace quantscope
