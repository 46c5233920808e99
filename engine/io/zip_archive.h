#pragma once

#include "engine/io/stored_tensor.h"

namespace quantscope {

// The entries of a zip file. A stored (uncompressed) entry is read in place. A compressed entry is inflated
// into a Spool, up to the last byte that has been asked for.
class ZipArchive {
 public:
  struct Entry {
    std::string name;
    Count size = 0;  // in bytes, uncompressed
    Count index = 0;
    Count header_offset = 0;  // of the local header, in the file
  };

  // Reads the directory. Throws if it is missing, damaged or past the limits.
  explicit ZipArchive(const SharedFile& file);

  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }
  // Returns a reader of the uncompressed bytes, which may outlive the archive. Throws if the entry is
  // encrypted or claims an impossible size.
  [[nodiscard]] RangeReader bytes_of(const Entry& entry) const;

 private:
  class State;

  std::shared_ptr<State> state_;
  std::vector<Entry> entries_;
};

}  // namespace quantscope
