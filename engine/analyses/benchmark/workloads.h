// The work that benchmarks time.
#pragma once

#include <optional>

#include "engine/backends/execution.h"

namespace quantscope {

enum class Kernel : std::uint8_t { read, copy, quantize, dequantize, analyze, ste, adam };

// Gaussian float32 values in host memory, in rows of 4,096 or the nearest width that divides.
class BenchmarkTensor {
 public:
  BenchmarkTensor(Count elements, std::uint64_t seed, Execution& execution);

  [[nodiscard]] const float* values() const { return static_cast<const float*>(memory_.data()); }
  [[nodiscard]] TensorView view() const { return {source_, 0}; }

 private:
  Buffer memory_;
  MemorySource source_;
};

Shape benchmark_shape(Count elements);

// Every result ends in memory that outlives the call, behind a virtual call, so none can be optimised away.
struct Workload {
  // With the input already in the backend's memory.
  std::function<void()> run;
  // For a backend with memory of its own: the same, from host memory and back to it.
  std::function<void()> run_with_transfer;
};

// `spec` is the kernel's format, estimator or optimizer; read and copy have none.
struct Variant {
  Kernel kernel;
  std::string spec;
};

// The workload runs on `worker` where it is not spread over threads.
Workload make_workload(const Variant& variant, const BenchmarkTensor& tensor, Execution& execution,
                       WorkerQueue& worker);
bool can_run(const Variant& variant, const Backend& backend);

// What the kernel must read and write, over all the passes that it needs.
Count bytes_moved(const Variant& variant, Count elements);
// The memory that the tensor and the workload take on the processor.
Count bytes_held(const Variant& variant, Count elements);

}  // namespace quantscope
