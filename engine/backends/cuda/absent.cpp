// Replaces the rest of this folder in a build without CUDA.
#include "engine/backends/cuda/cuda_backend.h"
#include "engine/core/error.h"

namespace quantscope {

std::unique_ptr<Backend> open_cuda_backend() {
  throw Error("this program was built without CUDA, because " QUANTSCOPE_CUDA_ABSENCE);
}

}  // namespace quantscope
