// The work that benchmarks time.
#pragma once

#include <optional>

#include "engine/backends/execution.h"

namespace quantscope {

enum class Kernel : std::uint8_t {
  read,
  copy,
  quantize,
  dequantize,
  analyze,
  ste,
  adam,
  decode,
  matmul,
  forward
};

// The input of a benchmark: Gaussian float32 values in host memory, with the shape of benchmark_shape().
class BenchmarkTensor {
 public:
  BenchmarkTensor(Count elements, std::uint64_t seed, Execution& execution);

  [[nodiscard]] const float* values() const { return static_cast<const float*>(memory_.data()); }
  [[nodiscard]] TensorView view() const { return {source_, 0}; }

 private:
  Buffer memory_;
  MemorySource source_;
};

// Returns a matrix with the longest rows of 256 to 4,096 values that divide `elements`, or else with one row.
Shape benchmark_shape(Count elements);

// The calls that are timed. Their results go through a virtual call into memory that outlives it, so the
// compiler cannot optimise the work away.
struct Workload {
  // Runs the kernel on input that is already in the backend's memory.
  std::function<void()> run;
  // Also copies the input from the host and the output back. It is empty if the backend uses the host's
  // memory.
  std::function<void()> run_with_transfer;
  // The kernels of a model round the size to a shape that they can take, and count their own work.
  struct Amount {
    Count elements;
    Count bytes;
    double operations = 0;  // a multiplication and its addition are two
  };
  std::optional<Amount> amount;
};

// A kernel with the spec of its format, estimator, optimizer or packing. The spec is empty for read and copy.
struct Variant {
  Kernel kernel;
  std::string spec;
};

// Work that is not spread over threads runs on `worker`. The tensor, the execution and the worker must
// outlive the workload.
Workload make_workload(const Variant& variant, const BenchmarkTensor& tensor, Execution& execution,
                       WorkerQueue& worker);
bool can_run(const Variant& variant, const Backend& backend);

// Returns the bytes that the kernel must read and write, over all the passes that it needs.
Count bytes_moved(const Variant& variant, Count elements);
// Returns the bytes of memory that the tensor and the workload need on the processor.
Count bytes_held(const Variant& variant, Count elements);

}  // namespace quantscope
