// fit4: a codebook for one tensor, and a scale for each of its blocks of 32.
#pragma once

#include <span>

#include "engine/backends/execution.h"
#include "engine/formats/sub_block_kernels.h"

namespace quantscope {

// One pass, then Lloyd's iterations from the coding's own levels.
math::Codebook fit_levels(const TensorView& view, const math::Coding& coding, Execution& execution);

// The values are finite. Each extent has a sign, and is exact in half precision.
void search_fitted_scales(std::span<const float> values, const math::Codebook& levels,
                          const SubBlockKernels& kernels, math::Extent* extents);

}  // namespace quantscope
