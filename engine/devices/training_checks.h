// Compares the kernels of the estimators and the optimizers with those of the reference backend.
#pragma once

#include "engine/devices/self_check.h"

namespace quantscope {

// Checks every estimator and optimizer of the registries, at awkward lengths and alignments and with extreme
// values.
std::vector<Check> training_checks();
// Makes single kernel calls on `head` values followed by a short tail, and compares the results for the tail.
Check large_training_check(Count head = Count{1} << 31U);
// Runs a few small cases before the first use of a GPU. Returns the first difference, or an empty string.
std::string quick_training_check(const Backend& backend);

}  // namespace quantscope
