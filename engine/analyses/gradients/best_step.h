// Finds the quantizer's step with the least squared error. The error has a local minimum for nearly every
// assignment of codes, so neither descent nor a grid search is sure to find the best one.
#pragma once

#include "engine/formats/estimators.h"
#include "engine/quantize/finite_values.h"

namespace quantscope {

// The search is exact for up to this many finite values. In a larger tensor, values within a relative 2^-12
// of each other are replaced by their mean.
constexpr Count kMostExactValues = Count{1} << 16U;

// Returns the best step that is at least `floor`. `magnitudes` must be those of `view`, and the grid
// must not be dense.
float find_best_step(const TensorView& view, const Magnitudes& magnitudes, const Grid& grid, float floor,
                     Execution& execution);

}  // namespace quantscope
