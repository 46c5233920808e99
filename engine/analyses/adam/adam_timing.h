#pragma once

#include "engine/backends/execution.h"
#include "engine/formats/optimizers.h"

namespace quantscope {

// For each optimizer, the median seconds of one step on tensors of these sizes in the backend's memory.
std::vector<double> time_optimizer_steps(const std::vector<Optimizer>& optimizers,
                                         const std::vector<Count>& sizes, Execution& execution);

}  // namespace quantscope
