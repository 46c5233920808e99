// Helpers for the files that launch kernels.
#pragma once

#include "engine/backends/cuda/launches.h"
#include "engine/backends/cuda/tiles.h"

namespace quantscope::cuda {

// Queues the kernel on at least `threads` threads, rounded up to whole groups.
template <class... Parameters, class... Arguments>
void launch(Stream& stream, Count threads, void (*kernel)(Parameters...), Arguments... arguments) {
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(static_cast<unsigned>(math::divide_up(threads, kGroupThreads)));
  config.blockDim = dim3(kGroupThreads);
  config.stream = stream.handle();
  check(cudaLaunchKernelEx(&config, kernel, arguments...), "starting a kernel");
}

// Returns the number of threads that gives each stretch of the values one warp.
inline Count threads_for(Count values) {
  return math::divide_up(values, kStretch) * kWarp;
}

template <class T>
T* scratch(Stream& stream, Stream::Use use, Count count) {
  return static_cast<T*>(stream.scratch(use, count * sizeof(T)));
}

inline void clear(Stream& stream, void* memory, Count bytes) {
  check(cudaMemsetAsync(memory, 0, bytes, stream.handle()), "clearing memory");
}

}  // namespace quantscope::cuda
