#pragma once

#include <string>

#include <map>

#include "engine/formats/packed_tensor.h"
#include "engine/quantize/error_metrics.h"
#include "engine/quantize/quantizer.h"

namespace quantscope {

// Packs, restores to every type and measures, on the execution's backend and on the reference. Codes, scales
// and restored values must be equal, and metrics within 1e-5. Describes the first difference, or returns an
// empty string.
std::string difference_from_reference(const TensorView& view, const Trial& trial, Execution& execution);

// The rest does the same in two steps, so that several backends can be compared with one run of the
// reference.
struct ReferenceOutcome {
  PackedTensor packed;
  ErrorMetrics metrics;
  std::map<DType, std::vector<std::uint8_t>> restored;
};
ReferenceOutcome reference_outcome(const TensorView& view, const Trial& trial, const Execution& execution);
std::string difference_from(const ReferenceOutcome& outcome, const TensorView& view, const Trial& trial,
                            Execution& execution);

}  // namespace quantscope
