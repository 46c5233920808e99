// Times the optimizers' steps apart from any training run.
#pragma once

#include "engine/backends/execution.h"
#include "engine/formats/optimizers.h"

namespace quantscope {

// Returns each optimizer's median seconds for one step over tensors of these names and sizes in the backend's
// memory.
std::vector<double> time_optimizer_steps(const std::vector<Optimizer>& optimizers,
                                         const std::vector<std::string>& names,
                                         const std::vector<Count>& sizes, Execution& execution);

}  // namespace quantscope
