#pragma once

#include <string>

#include "engine/core/count.h"

namespace quantscope {

// Bytes that can only be made in order, such as inflated or parsed ones, kept for reading in any order: the
// first few megabytes in memory, and the rest in a temporary file that has no name.
class Spool {
 public:
  Spool() = default;
  Spool(const Spool&) = delete;
  Spool& operator=(const Spool&) = delete;
  ~Spool();

  [[nodiscard]] Count size() const { return head_.size() + tail_bytes_; }
  void append(const void* data, Count bytes);
  // Several threads may read at once, while none appends.
  void read(Range bytes, void* out) const;

 private:
  std::string head_;
  int tail_ = -1;
  Count tail_bytes_ = 0;
};

}  // namespace quantscope
