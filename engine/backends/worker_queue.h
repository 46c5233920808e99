// A queue with the buffers that carry one chunk to a backend and its results back. Where the backend shares
// the host's memory, nothing is copied.
#pragma once

#include <span>
#include <vector>

#include "engine/backends/backend.h"
#include "engine/core/tensor_view.h"

namespace quantscope {

// Only one thread may use a worker at a time. The memory that it hands out stays valid until the innermost
// Scope ends, and is then reused.
class WorkerQueue {
 public:
  explicit WorkerQueue(const Backend& backend) : backend_(backend), queue_(backend.make_queue()) {}

  [[nodiscard]] const Backend& backend() const { return backend_; }
  Queue& queue() { return *queue_; }

  // Reads a part of the view into host memory.
  Values read(const TensorView& view, Range positions, const std::stop_token& stop);

  // Returns the values as float32 in host memory. They are copied only if they need converting.
  std::span<const float> as_floats(const Values& host);

  // Returns the backend's copy of host data. The host data must stay unchanged until finish().
  Values send(const Values& host) { return {send_bytes(host.data, host.bytes()), host.dtype, host.count}; }
  template <class T>
  const T* send(const T* host, Count count) {
    return static_cast<const T*>(send_bytes(host, count * sizeof(T)));
  }

  // Returns where a kernel must write so that finish() delivers its result to `host`.
  template <class T>
  T* receive(T* host, Count count) {
    return static_cast<T*>(receive_bytes(host, count * sizeof(T)));
  }

  // Returns the backend's copy of host data, which finish() copies back.
  template <class T>
  T* exchange(T* host, Count count) {
    T* copy = receive(host, count);
    if (copy != host) queue_->upload(host, copy, count * sizeof(T));
    return copy;
  }

  // Returns uninitialised memory of the backend, for data that passes from one kernel to the next.
  template <class T>
  T* backend_array(Count count) {
    return static_cast<T*>(take(scratch_, count * sizeof(T), &Backend::allocate));
  }

  // Returns uninitialised host memory.
  template <class T>
  std::span<T> host_array(Count count) {
    return {static_cast<T*>(take(staging_, count * sizeof(T), &Backend::allocate_staging)), count};
  }

  // Waits for the queued kernels, and delivers their results.
  void finish();

  // When a Scope ends, all memory that the worker has handed out since it began becomes free for reuse.
  class Scope {
   public:
    explicit Scope(WorkerQueue& worker)
        : worker_(worker), staging_(worker.staging_.used), scratch_(worker.scratch_.used) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() {
      worker_.staging_.used = staging_;
      worker_.scratch_.used = scratch_;
    }

   private:
    WorkerQueue& worker_;
    std::size_t staging_;
    std::size_t scratch_;
  };

 private:
  struct Pool {
    std::vector<Buffer> buffers;
    std::size_t used = 0;
  };
  struct Delivery {
    const void* source;
    void* host;
    Count bytes;
  };

  void* take(Pool& pool, Count bytes, Buffer (Backend::*allocate)(Count) const);
  const void* send_bytes(const void* host, Count bytes);
  void* receive_bytes(void* host, Count bytes);

  const Backend& backend_;
  Pool staging_;
  Pool scratch_;
  std::vector<Delivery> deliveries_;
  std::unique_ptr<Queue> queue_;  // declared last, so that it finishes before the buffers are freed
};

}  // namespace quantscope
