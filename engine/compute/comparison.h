#pragma once

#include <string>

#include "engine/compute/quantizer.h"

namespace quantscope {

// Packs, restores to every type and measures, on the execution's backend and on the reference. Codes, scales
// and restored values must be equal, and metrics within 1e-5. Returns the first difference, or nothing.
std::string difference_from_reference(const TensorView& view, const Trial& trial, Execution& execution);

}  // namespace quantscope
