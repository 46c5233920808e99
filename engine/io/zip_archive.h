#pragma once

#include "engine/io/stored_tensor.h"

namespace quantscope {

// A zip file's entries. Stored ones are read in place, and compressed ones are inflated as far as they are
// asked for.
class ZipArchive {
 public:
  struct Entry {
    std::string name;
    Count size = 0;
    Count index = 0;
  };

  explicit ZipArchive(const SharedFile& file);

  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }
  // It keeps the archive open.
  [[nodiscard]] RangeReader bytes_of(const Entry& entry) const;

 private:
  class State;

  std::shared_ptr<State> state_;
  std::vector<Entry> entries_;
};

}  // namespace quantscope
