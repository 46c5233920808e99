// NOLINTBEGIN(bugprone-suspicious-include): the very sources that nvcc compiles
#include "engine/backends/cuda/launches.cu"
#include "engine/backends/cuda/model_launches.cu"
#include "engine/backends/cuda/training_launches.cu"
// NOLINTEND(bugprone-suspicious-include)

// The stand-in has no cuBLAS, so our own kernel computes every product.
quantscope::cuda::CublasProduct quantscope::cuda::open_cublas(cudaStream_t /*stream*/) {
  return {};
}
