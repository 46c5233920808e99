// Matrix products by cuBLAS. It is loaded on first use, so that the programs start without it.
#pragma once

#include <cuda_runtime.h>

#include <functional>

#include "engine/backends/model_kernels.h"

namespace quantscope::cuda {

// Queues inputs * transpose(weight), which it writes to `out` or adds to it.
using CublasProduct = std::function<void(DeviceMatrix inputs, DeviceMatrix weight, bool adds, float* out)>;

// Returns an empty function if cuBLAS is not installed. The stream must outlive the result.
CublasProduct open_cublas(cudaStream_t stream);

}  // namespace quantscope::cuda
