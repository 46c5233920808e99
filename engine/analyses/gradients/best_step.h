// The step with the least squared error. That error has a local minimum for nearly every way to assign the
// codes, so no descent and no grid is sure to find it.
#pragma once

#include "engine/formats/estimators.h"
#include "engine/quantize/finite_values.h"

namespace quantscope {

// Exact up to kMostExactValues finite values. In larger tensors, values within 2^-12 of each other count as
// their mean.
constexpr Count kMostExactValues = Count{1} << 16U;

float find_best_step(const TensorView& view, const Magnitudes& magnitudes, CodeRange codes, float floor,
                     Execution& execution);

}  // namespace quantscope
