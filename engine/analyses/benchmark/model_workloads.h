// The benchmarks of reading and running a model. Each sets its workload's amount.
#pragma once

#include "engine/analyses/benchmark/workloads.h"

namespace quantscope {

inline const std::vector<std::string> kBenchmarkPackings = {"gptq", "awq", "compressed-tensors",
                                                            "bitsandbytes"};

// Decodes a 4-bit weight to float32, a chunk at a time, as every command reads such a checkpoint.
Workload decode_workload(const std::string& packing, const BenchmarkTensor& tensor, Execution& execution);
// Multiplies the inputs of 256 tokens by the tensor.
Workload matmul_workload(const BenchmarkTensor& tensor, Execution& execution, WorkerQueue& worker);
// Passes eight windows of 128 tokens through the layers of a Llama with about as many weights as the tensor.
Workload forward_workload(const BenchmarkTensor& tensor, Execution& execution);

}  // namespace quantscope
