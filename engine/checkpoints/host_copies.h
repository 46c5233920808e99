// Copies in host memory of tensors that are on another device.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "engine/core/count.h"

namespace quantscope {

// Threads that read one tensor share one copy. It lasts while it is among the last two that some thread has
// asked for, because Adam's moments are read in pairs.
class HostCopies {
 public:
  using Copy = std::shared_ptr<const void>;

  // Returns the number by which get() knows the tensor. It must not be called once get() has been.
  std::size_t add(std::function<Copy()> make, Count bytes) {
    // A packed weight is read in turns with its scales, so small tensors are kept once they are copied.
    constexpr Count kSmallBytes = Count{1} << 18U;
    entries_.push_back({std::move(make), bytes <= kSmallBytes});
    return entries_.size() - 1;
  }

  Copy get(std::size_t tensor) {
    const std::scoped_lock lock(mutex_);
    Entry& entry = entries_[tensor];
    if (entry.is_small) return entry.kept ? entry.kept : entry.kept = entry.make();
    auto& [latest, earlier] = last_two_[std::this_thread::get_id()];
    Copy copy = entry.shared.lock();
    if (copy && copy == latest) return copy;
    earlier = std::move(latest);
    if (!copy) entry.shared = copy = entry.make();
    return latest = copy;
  }

 private:
  struct Entry {
    std::function<Copy()> make;
    bool is_small;
    Copy kept;
    std::weak_ptr<const void> shared;
  };

  std::mutex mutex_;
  std::vector<Entry> entries_;
  std::map<std::thread::id, std::pair<Copy, Copy>> last_two_;
};

}  // namespace quantscope
