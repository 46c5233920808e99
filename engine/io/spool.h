#pragma once

#include <string>

#include "engine/core/count.h"

namespace quantscope {

// Keeps bytes that are produced in order, by inflating or parsing, so that they can be read in any order. The
// first 4 MiB stay in memory, and the rest go to an unnamed file in $TMPDIR, /var/tmp or /tmp.
class Spool {
 public:
  Spool() = default;
  Spool(const Spool&) = delete;
  Spool& operator=(const Spool&) = delete;
  ~Spool();

  [[nodiscard]] Count size() const { return head_.size() + tail_bytes_; }
  void append(const void* data, Count bytes);
  // The range must lie within size(). Several threads may read at once, provided that none appends.
  void read(Range bytes, void* out) const;

 private:
  std::string head_;
  int tail_ = -1;
  Count tail_bytes_ = 0;
};

}  // namespace quantscope
