// Compares two tensors of one shape, taking the second as the restored values of the first. A position at
// which either tensor is not finite counts as a non-finite value.
#pragma once

#include "engine/quantize/error_metrics.h"
#include "engine/quantize/round_trip.h"

namespace quantscope {

// Like stream_round_trip(), but the trips have no codes or scales.
void stream_difference(const TensorView& original, const TensorView& other, Execution& execution,
                       const RoundTripVisitor& visit, const RangeFilter& wanted = {});
// The execution's backend must be one that runs on the host.
ErrorMetrics measure_difference(const TensorView& original, const TensorView& other, Execution& execution);

}  // namespace quantscope
