// Fresh buffers of the exact size, where a memory checker sees any access past an end.
#pragma once

#include <cstring>
#include <deque>
#include <vector>

#include "engine/backends/backend.h"

namespace quantscope {

class CheckBuffers {
 public:
  using Bytes = std::vector<std::uint8_t>;

  // Every pointer is moved off its alignment by `shift` items, which are a guard.
  CheckBuffers(const Backend& backend, Count shift)
      : backend_(backend), shift_(shift), queue_(backend.make_queue()) {}

  Queue& queue() { return *queue_; }

  // Without `content` it holds the guard's pattern.
  void* add(Count items, Count item_size, const void* content = nullptr);
  template <class T>
  T* add(Count items) {
    return static_cast<T*>(add(items, sizeof(T)));
  }
  template <class T>
  T* add(const std::vector<T>& content) {
    return static_cast<T*>(add(content.size(), sizeof(T), content.data()));
  }

  // Waits for the queue. Each buffer comes with its guard, in the order in which they were added.
  std::vector<Bytes> contents();

 private:
  const Backend& backend_;
  Count shift_;
  std::deque<Bytes> on_host_;
  std::vector<Buffer> buffers_;
  std::unique_ptr<Queue> queue_;  // last, so that it drains before the buffers go
};

}  // namespace quantscope
