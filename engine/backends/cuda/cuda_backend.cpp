#include "engine/backends/cuda/cuda_backend.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

#include "engine/backends/cuda/launches.h"
#include "engine/core/error.h"
#include "engine/core/text.h"

namespace quantscope {

void cuda::check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  // Clear the error, or a later call would report it again even though it is not fatal.
  static_cast<void>(cudaGetLastError());
  throw Error(fmt::format("CUDA failed while {}: {}; the cpu backend does not need the GPU", doing,
                          cudaGetErrorString(status)));
}

namespace {

using cuda::check;

// A destructor cannot throw. A release fails only after a fatal error, which every other call then reports.
void check_release(cudaError_t status) {
  if (status != cudaSuccess) static_cast<void>(cudaGetLastError());
}

Buffer allocate_on_gpu(Count bytes) {
  void* data = nullptr;
  const cudaError_t status = cudaMalloc(&data, bytes);
  if (status != cudaSuccess)
    check(status, fmt::format("allocating {} on the GPU", short_bytes(bytes)).c_str());
  return {data, bytes, [](void* memory) { check_release(cudaFree(memory)); }};
}

class Event {
 public:
  Event() { check(cudaEventCreate(&handle_), "creating an event"); }
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;
  ~Event() { check_release(cudaEventDestroy(handle_)); }

  [[nodiscard]] cudaEvent_t handle() const { return handle_; }

 private:
  cudaEvent_t handle_ = nullptr;
};

class CudaQueue final : public Queue, private cuda::Stream {
 public:
  CudaQueue() { check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "creating a stream"); }
  CudaQueue(const CudaQueue&) = delete;
  CudaQueue& operator=(const CudaQueue&) = delete;
  ~CudaQueue() override {
    check_release(cudaStreamSynchronize(stream_));
    model_.reset();  // cuBLAS holds on to the stream.
    check_release(cudaStreamDestroy(stream_));
  }

  void upload(const void* host, void* target, Count bytes) override {
    check(cudaMemcpyAsync(target, host, bytes, cudaMemcpyHostToDevice, stream_), "copying to the GPU");
  }
  void download(const void* source, void* host, Count bytes) override {
    check(cudaMemcpyAsync(host, source, bytes, cudaMemcpyDeviceToHost, stream_), "copying from the GPU");
  }
  void copy(const void* source, void* target, Count bytes) override {
    check(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDeviceToDevice, stream_), "copying on the GPU");
  }
  void finish() override { check(cudaStreamSynchronize(stream_), "running kernels"); }

  double time(const std::function<void()>& enqueue) override {
    const Event start;
    const Event stop;
    check(cudaEventRecord(start.handle(), stream_), "recording an event");
    enqueue();
    check(cudaEventRecord(stop.handle(), stream_), "recording an event");
    finish();
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, start.handle(), stop.handle()), "reading the GPU's clock");
    return static_cast<double>(milliseconds) / 1e3;
  }

  void checksum(const float* values, Count count, std::uint32_t* xor_of_bits) override {
    cuda::launch_checksum(*this, values, count, xor_of_bits);
  }
  void block_absmax(const Values& values, Count block, math::Side side, float* absmax) override {
    cuda::launch_absmax(*this, values, block, side, absmax);
  }
  void quantize(const Values& values, const math::CodingArgs& coding, std::uint8_t* codes,
                void* scales) override {
    cuda::launch_quantize(*this, values, coding, codes, scales);
  }
  void restore(const std::uint8_t* codes, const void* scales, const math::CodingArgs& coding, Count count,
               DType dtype, void* out) override {
    cuda::launch_restore(*this, codes, scales, coding, count, dtype, out);
  }
  void measure(const Values& values, const math::CodingArgs& coding, RowCut cut,
               math::ErrorSums* rows) override {
    cuda::launch_measure(*this, values, coding, cut.columns, cut.first_column, rows);
  }

  GradientKernels& gradients() override { return *gradients_; }
  AdamKernels& adam() override { return *adam_; }
  ModelKernels& model() override { return *model_; }

 private:
  [[nodiscard]] cudaStream_t handle() const override { return stream_; }

  void* scratch(Use use, Count bytes) override {
    Buffer& buffer = scratch_[static_cast<std::size_t>(use)];
    if (buffer.bytes() < bytes) {
      finish();
      buffer = {};
      buffer = allocate_on_gpu(bytes);
    }
    return buffer.data();
  }

  cudaStream_t stream_ = nullptr;
  std::array<Buffer, 3> scratch_;
  std::unique_ptr<GradientKernels> gradients_ = cuda::make_gradient_kernels(*this);
  std::unique_ptr<AdamKernels> adam_ = cuda::make_adam_kernels(*this);
  std::unique_ptr<ModelKernels> model_ = cuda::make_model_kernels(*this);
};

// A chunk should give a stretch to every warp that the GPU can hold at once. Each of up to eight streams
// needs buffers for it, which must leave most of the GPU's memory free.
Count chunk_values_for(const cudaDeviceProp& gpu) {
  constexpr Count kValuesOfThread = 64;
  constexpr Count kMemoryOfValue = 512;
  const Count filling = kValuesOfThread * gpu.multiProcessorCount * gpu.maxThreadsPerMultiProcessor;
  // The nearest power of two.
  const Count values = std::bit_floor(std::min<Count>(filling * 3 / 2, gpu.totalGlobalMem / kMemoryOfValue));
  return std::clamp(values, Count{1} << 20U, Count{1} << 24U);
}

class CudaBackend final : public Backend {
 public:
  explicit CudaBackend(const cudaDeviceProp& gpu) : gpu_(gpu.name), chunk_values_(chunk_values_for(gpu)) {}

  [[nodiscard]] std::string name() const override { return "cuda"; }
  [[nodiscard]] std::string description() const override { return "CUDA, " + gpu_; }
  [[nodiscard]] std::string device() const override { return gpu_; }
  [[nodiscard]] bool shares_host_memory() const override { return false; }
  [[nodiscard]] Count chunk_values() const override { return chunk_values_; }
  // Each thread has a stream. Copies overlap kernels only with two or more, and each one costs pinned memory.
  [[nodiscard]] int threads_for(int wanted) const override { return std::clamp(wanted, 2, 8); }
  void check_health() const override { check(cudaFree(nullptr), "checking the GPU"); }

  [[nodiscard]] Count free_memory() const override {
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "asking for the free memory");
    return free;
  }
  [[nodiscard]] Buffer allocate(Count bytes) const override { return allocate_on_gpu(bytes); }
  [[nodiscard]] Buffer allocate_staging(Count bytes) const override {
    void* data = nullptr;
    check(cudaMallocHost(&data, bytes), "allocating pinned memory");
    return {data, bytes, [](void* memory) { check_release(cudaFreeHost(memory)); }};
  }
  [[nodiscard]] std::unique_ptr<Queue> make_queue() const override { return std::make_unique<CudaQueue>(); }

 private:
  std::string gpu_;
  Count chunk_values_;
};

std::string version_text(int version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

}  // namespace

std::unique_ptr<Backend> open_cuda_backend() {
  int driver = 0;
  check(cudaDriverGetVersion(&driver), "looking for a driver");
  if (driver == 0) throw Error("no NVIDIA driver is installed");
  int gpus = 0;
  const cudaError_t status = cudaGetDeviceCount(&gpus);
  if (status == cudaErrorInsufficientDriver) {
    throw Error(fmt::format("the NVIDIA driver is for CUDA {}, and this program needs {}",
                            version_text(driver), version_text(CUDART_VERSION)));
  }
  if (status == cudaErrorNoDevice || (status == cudaSuccess && gpus == 0))
    throw Error("the NVIDIA driver finds no GPU");
  check(status, "looking for a GPU");
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, 0), "identifying the GPU");
  return std::make_unique<CudaBackend>(properties);
}

}  // namespace quantscope
