// Buffers for checking kernels. Each is a separate allocation of the exact size, so that a memory checker
// detects any access past its end.
#pragma once

#include <cstring>
#include <deque>
#include <vector>

#include "engine/backends/backend.h"

namespace quantscope {

class CheckBuffers {
 public:
  using Bytes = std::vector<std::uint8_t>;

  // Each buffer begins with `shift` guard items, which also move the returned pointer off its alignment.
  CheckBuffers(const Backend& backend, Count shift)
      : backend_(backend), shift_(shift), queue_(backend.make_queue()) {}

  Queue& queue() { return *queue_; }

  // Adds a buffer in the backend's memory. Without `content`, it is filled with the guard's pattern.
  void* add(Count items, Count item_size, const void* content = nullptr);
  template <class T>
  T* add(Count items) {
    return static_cast<T*>(add(items, sizeof(T)));
  }
  template <class T>
  T* add(const std::vector<T>& content) {
    return static_cast<T*>(add(content.size(), sizeof(T), content.data()));
  }

  // Waits for the queue, and returns the bytes of the buffers, guards included, in the order in which they
  // were added.
  std::vector<Bytes> contents();

 private:
  const Backend& backend_;
  Count shift_;
  std::deque<Bytes> on_host_;
  std::vector<Buffer> buffers_;
  std::unique_ptr<Queue> queue_;  // last, so that it finishes before the buffers are freed
};

}  // namespace quantscope
