// Two tensors of one shape, the second taken as the first's restored values. A position at which either is
// not finite counts as a value that is not.
#pragma once

#include "engine/quantize/error_metrics.h"
#include "engine/quantize/round_trip.h"

namespace quantscope {

// There are no codes.
void stream_difference(const TensorView& original, const TensorView& other, Execution& execution,
                       const RoundTripVisitor& visit, const RangeFilter& wanted = {});
ErrorMetrics measure_difference(const TensorView& original, const TensorView& other, Execution& execution);

}  // namespace quantscope
