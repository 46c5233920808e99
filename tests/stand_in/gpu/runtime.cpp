#include <cuda_runtime.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <condition_variable>
#include <cstring>
#include <map>
#include <mutex>
#include <new>
#include <utility>

#include "tests/stand_in/gpu/gpu.h"

using quantscope::stand_in::gpu;

struct StandInStream {
  std::vector<std::function<void()>> waiting;
};

struct StandInEvent {
  std::chrono::steady_clock::time_point reached;
};

quantscope::stand_in::Gpu& quantscope::stand_in::gpu() {
  static Gpu the_gpu;
  return the_gpu;
}

namespace {

constexpr std::align_val_t kAlignment{256};

// Allocations of exactly the size asked for, so that ASan sees any access past their end.
class Memory {
 public:
  void* allocate(std::size_t bytes) {
    void* memory = std::memset(operator new(bytes, kAlignment), 0xCD, bytes);
    sizes_[reinterpret_cast<std::uintptr_t>(memory)] = bytes;
    return memory;
  }

  std::size_t release(void* memory) {
    const std::size_t bytes = sizes_.extract(reinterpret_cast<std::uintptr_t>(memory)).mapped();
    operator delete(memory, kAlignment);
    return bytes;
  }

  [[nodiscard]] bool holds(const void* memory, std::size_t bytes = 1) const {
    const auto address = reinterpret_cast<std::uintptr_t>(memory);
    const auto after = sizes_.upper_bound(address);
    return after != sizes_.begin() && address + bytes <= std::prev(after)->first + std::prev(after)->second;
  }

 private:
  std::map<std::uintptr_t, std::size_t> sizes_;
};

std::mutex mutex;
std::condition_variable stream_was_made;
Memory on_gpu;
Memory pinned;

template <class Call>
cudaError_t unless_faulted(const Call& call) {
  const std::scoped_lock lock(mutex);
  return gpu().has_faulted ? cudaErrorLaunchFailure : call();
}

cudaError_t queue(cudaStream_t stream, bool is_valid, std::function<void()> work) {
  if (is_valid) stream->waiting.push_back(std::move(work));
  return is_valid ? cudaSuccess : cudaErrorInvalidValue;
}

}  // namespace

const char* cudaGetErrorString(cudaError_t status) {
  return std::array{"no error", "invalid argument", "out of memory", "old driver", "no GPU", "launch failure"}
      .at(status);
}

cudaError_t cudaGetLastError() {
  return unless_faulted([] { return cudaSuccess; });
}

cudaError_t cudaDriverGetVersion(int* version) {
  *version = gpu().driver_version;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  if (gpu().driver_version < CUDART_VERSION) return cudaErrorInsufficientDriver;
  *count = gpu().count;
  return gpu().count > 0 ? cudaSuccess : cudaErrorNoDevice;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int /*device*/) {
  *properties = {"Stand-in", gpu().multiprocessors, 2048, gpu().memory_bytes};
  return cudaSuccess;
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  return unless_faulted([&] {
    *total = gpu().memory_bytes;
    *free = *total - gpu().bytes_in_use;
    return cudaSuccess;
  });
}

cudaError_t cudaMalloc(void** memory, std::size_t bytes) {
  return unless_faulted([&] {
    if (gpu().bytes_in_use + bytes > gpu().memory_bytes) return cudaErrorMemoryAllocation;
    gpu().bytes_in_use += bytes;
    *memory = on_gpu.allocate(bytes);
    return cudaSuccess;
  });
}

cudaError_t cudaMallocHost(void** memory, std::size_t bytes) {
  return unless_faulted([&] {
    *memory = pinned.allocate(bytes);
    return cudaSuccess;
  });
}

cudaError_t cudaFree(void* memory) {
  if (const std::scoped_lock lock(mutex); memory != nullptr) gpu().bytes_in_use -= on_gpu.release(memory);
  return cudaGetLastError();
}

cudaError_t cudaFreeHost(void* memory) {
  if (const std::scoped_lock lock(mutex); memory != nullptr) pinned.release(memory);
  return cudaGetLastError();
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  return unless_faulted([&] {
    *stream = new StandInStream;
    ++gpu().streams;
    stream_was_made.notify_all();
    return cudaSuccess;
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  if (std::unique_lock lock(mutex); !stream_was_made.wait_for(
          lock, std::chrono::seconds(10), [] { return gpu().streams >= gpu().streams_until_first_result; })) {
    gpu().has_faulted = true;
  }
  for (const auto& work : std::exchange(stream->waiting, {})) {
    const std::scoped_lock lock(mutex);
    if (!gpu().has_faulted) work();
  }
  return cudaGetLastError();
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  delete stream;
  return cudaGetLastError();
}

cudaError_t cudaMemcpyAsync(void* target, const void* source, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return unless_faulted([&] {
    const bool is_valid = on_gpu.holds(target, bytes) == (kind != cudaMemcpyDeviceToHost) &&
                          on_gpu.holds(source, bytes) == (kind != cudaMemcpyHostToDevice);
    if (kind == cudaMemcpyHostToDevice)
      (pinned.holds(source, bytes) ? gpu().pinned_upload_bytes : gpu().pageable_upload_bytes) += bytes;
    return queue(stream, is_valid, [=] {
      std::memcpy(target, source, bytes);
      if (gpu().flips_a_bit && kind == cudaMemcpyDeviceToHost)
        *static_cast<std::byte*>(target) ^= std::byte{1};
    });
  });
}

cudaError_t cudaMemsetAsync(void* target, int value, std::size_t bytes, cudaStream_t stream) {
  return unless_faulted(
      [&] { return queue(stream, on_gpu.holds(target, bytes), [=] { std::memset(target, value, bytes); }); });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  return unless_faulted([&] {
    *event = new StandInEvent;
    return cudaSuccess;
  });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete event;
  return cudaGetLastError();
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return unless_faulted(
      [&] { return queue(stream, true, [event] { event->reached = std::chrono::steady_clock::now(); }); });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t stop) {
  *milliseconds = std::chrono::duration<float, std::milli>(stop->reached - start->reached).count();
  return cudaGetLastError();
}

cudaError_t queue_kernel(const cudaLaunchConfig_t& config, std::function<void()> thread,
                         const std::vector<const void*>& pointers) {
  return unless_faulted([&] {
    const bool on_the_gpu =
        std::ranges::all_of(pointers, [](const void* p) { return p == nullptr || on_gpu.holds(p); });
    return queue(config.stream, on_the_gpu && config.gridDim.x > 0, [config, thread = std::move(thread)] {
      ++gpu().kernels;
      gpu().has_faulted = gpu().kernels_until_fault-- == 0 ||
                          !quantscope::stand_in::run_grid(config.gridDim.x, config.blockDim.x, thread);
    });
  });
}
