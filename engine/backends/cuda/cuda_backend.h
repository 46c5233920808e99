#pragma once

#include <memory>

#include "engine/backends/backend.h"

namespace quantscope {

// The first GPU that CUDA shows. Throws the cause, in plain words, when there is none that can be used.
std::unique_ptr<Backend> open_cuda_backend();

}  // namespace quantscope
