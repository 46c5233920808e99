// The benchmarks of the estimators and the optimizers.
#pragma once

#include "engine/analyses/benchmark/workloads.h"
#include "engine/formats/estimators.h"
#include "engine/formats/optimizers.h"

namespace quantscope {

// Runs the forward and backward passes together, with the default bits and the starting step.
Workload ste_workload(const Estimator& estimator, const BenchmarkTensor& tensor, Execution& execution,
                      WorkerQueue& worker);
// Runs one optimizer step, with the tensor as the gradient.
Workload adam_workload(const Optimizer& optimizer, const BenchmarkTensor& tensor, Execution& execution,
                       WorkerQueue& worker);

// Returns the bytes that one step reads and writes, over all of its passes.
Count adam_bytes_moved(const Optimizer& optimizer, Count elements);

}  // namespace quantscope
