// The estimators' and the optimizers' kernels against the reference.
#pragma once

#include "engine/devices/self_check.h"

namespace quantscope {

// Every estimator and optimizer of the registries, at awkward lengths and alignments and with extreme values.
std::vector<Check> training_checks();
// Single calls on `head` values and then some more, of which only the last are compared.
Check large_training_check(Count head = Count{1} << 31U);
// One small case of each, for the first use of a GPU.
std::string quick_training_check(const Backend& backend);

}  // namespace quantscope
