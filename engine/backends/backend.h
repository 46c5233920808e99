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
class SubBlockKernels;

// Memory of a backend, aligned for any vector load. It stays there until it is destroyed.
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

// Where a run of values lies among the rows.
struct RowCut {
  Count columns = 1;
  Count first_column = 0;

  [[nodiscard]] Count rows_touched(Count values) const {
    return math::divide_up(first_column + values, columns);
  }
};

// Work that runs in order, and may still be running until finish() returns. Queues run side by side, each
// used by one thread at a time. A kernel's values are not empty, and begin on a block boundary.
class Queue {
 public:
  virtual ~Queue() = default;

  virtual void upload(const void* host, void* target, Count bytes) = 0;
  virtual void download(const void* source, void* host, Count bytes) = 0;
  virtual void finish() = 0;
  // The seconds that the work queued by this function takes, by the backend's own clock.
  virtual double time(const std::function<void()>& enqueue) = 0;

  // The limits that benchmarks compare with: nothing but reading, and nothing but copying.
  virtual void checksum(const float* values, Count count, std::uint32_t* xor_of_bits) = 0;
  virtual void copy(const void* source, void* target, Count bytes) = 0;

  // Non-finite values count as zero, here and in quantize.
  virtual void block_absmax(const Values& values, Count block, math::Side side, float* absmax) = 0;
  virtual void quantize(const Values& values, const math::CodingArgs& coding, std::uint8_t* codes,
                        void* scales) = 0;
  virtual void restore(const std::uint8_t* codes, const void* scales, const math::CodingArgs& coding,
                       Count count, DType dtype, void* out) = 0;
  // Quantizes, restores and sums the error of each row touched, storing nothing in between.
  virtual void measure(const Values& values, const math::CodingArgs& coding, RowCut cut,
                       math::ErrorSums* rows) = 0;

  // More kernels, which run in the same order.
  virtual GradientKernels& gradients() = 0;
  virtual AdamKernels& adam() = 0;
};

class Backend {
 public:
  virtual ~Backend() = default;

  // As --backend spells it.
  [[nodiscard]] virtual std::string name() const = 0;
  // For people: "CPU, AVX2".
  [[nodiscard]] virtual std::string description() const = 0;
  // The processor or the GPU.
  [[nodiscard]] virtual std::string device() const = 0;
  [[nodiscard]] virtual bool shares_host_memory() const = 0;
  // The values to hand to a queue at once: a power of two.
  [[nodiscard]] virtual Count chunk_values() const = 0;
  // The threads of the processor that it is best driven by.
  [[nodiscard]] virtual int threads_for(int wanted) const { return wanted; }
  // What layouts and searches are made of. Null on a GPU, which runs neither.
  [[nodiscard]] virtual const SubBlockKernels* sub_block_kernels() const { return nullptr; }
  // Throws when an earlier error has left it unusable.
  virtual void check_health() const {}

  [[nodiscard]] virtual Count free_memory() const = 0;
  [[nodiscard]] virtual Buffer allocate(Count bytes) const = 0;
  // Host memory from which uploads are fastest.
  [[nodiscard]] virtual Buffer allocate_staging(Count bytes) const = 0;
  [[nodiscard]] virtual std::unique_ptr<Queue> make_queue() const = 0;
};

}  // namespace quantscope
