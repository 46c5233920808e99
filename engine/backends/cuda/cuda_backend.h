// The backend that runs on an NVIDIA GPU.
#pragma once

#include <memory>

#include "engine/backends/backend.h"

namespace quantscope {

// Opens the first GPU that CUDA shows. If none can be used, it throws an error that gives the cause.
std::unique_ptr<Backend> open_cuda_backend();

}  // namespace quantscope
