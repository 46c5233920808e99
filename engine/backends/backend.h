// The interface behind which the kernels run. A backend owns its memory: kernels take pointers into it,
// and only a backend that shares the host's memory may be handed host pointers.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>

#include "engine/core/dtype.h"
#include "engine/math/coding.h"
#include "engine/math/error_sums.h"

namespace quantscope {

class AdamKernels;
class GradientKernels;
class ModelKernels;
class SubBlockKernels;

// Owns a block of a backend's memory, aligned for any vector load.
class Buffer {
 public:
  Buffer() = default;
  Buffer(void* data, Count bytes, void (*release)(void*)) : data_(data, release), bytes_(bytes) {}

  [[nodiscard]] void* data() const { return data_.get(); }
  [[nodiscard]] Count bytes() const { return bytes_; }

 private:
  std::unique_ptr<void, void (*)(void*)> data_{nullptr, nullptr};
  Count bytes_ = 0;
};

// Says how the values of one kernel call divide into rows: the rows' length, and the first value's column.
struct RowCut {
  Count columns = 1;
  Count first_column = 0;

  [[nodiscard]] Count rows_touched(Count values) const {
    return math::divide_up(first_column + values, columns);
  }
};

// Runs kernels in the order in which they are queued. They may still be running until finish() returns.
// Several queues may run at once, but each is used by one thread at a time. A kernel's values must not be
// empty, and must be laid out as math::CodingArgs describes.
class Queue {
 public:
  virtual ~Queue() = default;

  virtual void upload(const void* host, void* target, Count bytes) = 0;
  virtual void download(const void* source, void* host, Count bytes) = 0;
  virtual void finish() = 0;
  // Returns the seconds that the work queued by `enqueue` takes, by the backend's own clock.
  virtual double time(const std::function<void()>& enqueue) = 0;

  // These two only read and only copy. Benchmarks use them to measure the memory's bandwidth.
  virtual void checksum(const float* values, Count count, std::uint32_t* xor_of_bits) = 0;
  virtual void copy(const void* source, void* target, Count bytes) = 0;

  // Finds the largest magnitude in each `block` values. Non-finite values count as zero, here and in
  // quantize().
  virtual void block_absmax(const Values& values, Count block, math::Side side, float* absmax) = 0;
  virtual void quantize(const Values& values, const math::CodingArgs& coding, std::uint8_t* codes,
                        void* scales) = 0;
  virtual void restore(const std::uint8_t* codes, const void* scales, const math::CodingArgs& coding,
                       Count count, DType dtype, void* out) = 0;
  // Quantizes, restores and sums the error of each row touched, storing nothing in between.
  virtual void measure(const Values& values, const math::CodingArgs& coding, RowCut cut,
                       math::ErrorSums* rows) = 0;

  // These kernels run on the same queue, in order with the others.
  virtual GradientKernels& gradients() = 0;
  virtual AdamKernels& adam() = 0;
  virtual ModelKernels& model() = 0;
};

// A device together with an implementation of all kernels for it.
class Backend {
 public:
  virtual ~Backend() = default;

  // Returns the name as --backend spells it.
  [[nodiscard]] virtual std::string name() const = 0;
  // Returns a description for the user, such as "CPU, AVX2".
  [[nodiscard]] virtual std::string description() const = 0;
  // Returns the model name of the processor or the GPU.
  [[nodiscard]] virtual std::string device() const = 0;
  [[nodiscard]] virtual bool shares_host_memory() const = 0;
  // Returns how many values should be given to a queue at once. It is a power of two.
  [[nodiscard]] virtual Count chunk_values() const = 0;
  // Returns how many host threads should feed this backend, when the user allows `wanted`.
  [[nodiscard]] virtual int threads_for(int wanted) const { return wanted; }
  // Returns the kernels for GGUF types and scale searches. Returns null on a GPU, which runs neither.
  [[nodiscard]] virtual const SubBlockKernels* sub_block_kernels() const { return nullptr; }
  // Throws if an earlier error has left the backend unusable.
  virtual void check_health() const {}

  // In bytes.
  [[nodiscard]] virtual Count free_memory() const = 0;
  [[nodiscard]] virtual Buffer allocate(Count bytes) const = 0;
  // Allocates host memory of the kind from which uploads are fastest.
  [[nodiscard]] virtual Buffer allocate_staging(Count bytes) const = 0;
  [[nodiscard]] virtual std::unique_ptr<Queue> make_queue() const = 0;
};

}  // namespace quantscope
