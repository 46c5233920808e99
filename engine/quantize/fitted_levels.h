// Implements fit4, which fits a codebook to each tensor and searches a scale for each block of 32 values.
#pragma once

#include <span>

#include "engine/backends/execution.h"
#include "engine/formats/sub_block_kernels.h"

namespace quantscope {

// Makes a histogram of the normalised values in one pass, and runs Lloyd's algorithm on it, starting from the
// coding's own levels.
math::Codebook fit_levels(const TensorView& view, const math::Coding& coding, Execution& execution);

// Writes an extent for each 32 values, which must be finite. An extent may be negative, and is exact in half
// precision.
void search_fitted_scales(std::span<const float> values, const math::Codebook& levels,
                          const SubBlockKernels& kernels, math::Extent* extents);

}  // namespace quantscope
