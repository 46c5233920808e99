#include "engine/backends/cuda/cublas.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <memory>

#include "engine/core/error.h"

namespace quantscope::cuda {
namespace {

// The functions are declared here, because a toolkit need not have cuBLAS's headers.
using Handle = void*;
using Sgemm = int(Handle, int transposes_a, int transposes_b, int m, int n, int k, const float* alpha,
                  const float* a, int a_pitch, const float* b, int b_pitch, const float* beta, float* c,
                  int c_pitch);

void check_cublas(int status, const char* doing) {
  if (status != 0)
    throw Error(fmt::format("cuBLAS failed while {}, with status {}; the cpu backend does not need the GPU",
                            doing, status));
}

template <class Function>
Function* function_in(void* library, const char* name) {
  void* found = dlsym(library, name);
  if (found == nullptr) throw Error(fmt::format("cuBLAS lacks {}", name));
  return reinterpret_cast<Function*>(found);
}

}  // namespace

CublasProduct open_cublas(cudaStream_t stream) {
  static void* const library =
      dlopen(fmt::format("libcublas.so.{}", CUDART_VERSION / 1000).c_str(), RTLD_LAZY);
  if (library == nullptr) return {};
  auto* destroy = function_in<int(Handle)>(library, "cublasDestroy_v2");
  Handle made = nullptr;
  check_cublas(function_in<int(Handle*)>(library, "cublasCreate_v2")(&made), "starting");
  const std::shared_ptr<void> handle(made, destroy);
  check_cublas(function_in<int(Handle, cudaStream_t)>(library, "cublasSetStream_v2")(made, stream),
               "starting");
  return [handle, sgemm = function_in<Sgemm>(library, "cublasSgemm_v2")](
             DeviceMatrix inputs, DeviceMatrix weight, bool adds, float* out) {
    // cuBLAS is column-major, so it sees each matrix transposed, and computes the transposed product.
    const float one = 1;
    const float kept = adds ? 1 : 0;
    const auto outputs = static_cast<int>(weight.rows);
    const auto depth = static_cast<int>(weight.columns);
    check_cublas(sgemm(handle.get(), 1, 0, outputs, static_cast<int>(inputs.rows), depth, &one, weight.data,
                       depth, inputs.data, depth, &kept, out, outputs),
                 "multiplying");
  };
}

}  // namespace quantscope::cuda
