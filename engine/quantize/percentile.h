#pragma once

#include "engine/backends/execution.h"

namespace quantscope {

// How often percentile_magnitude() reads the tensor.
constexpr Count kPercentilePasses = 2;

// Returns an exact percentile (0 to 100) of the finite values' magnitudes, or 0 if there are none. It
// interpolates between two values, as NumPy and PyTorch do.
float percentile_magnitude(const TensorView& view, double percent, Execution& execution);

}  // namespace quantscope
