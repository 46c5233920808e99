#pragma once

#include <cstring>

#include "engine/io/stored_tensor.h"

namespace quantscope {

// Reads little-endian fields one after another, through a buffer. A read that would pass the end throws
// before any memory is allocated for it.
class ByteCursor {
 public:
  // `bytes` supplies `size` bytes. They are the whole file if `part` is empty, and otherwise errors call them
  // `part`.
  ByteCursor(const InputFile& file, RangeReader bytes, Count size, std::string part = {})
      : file_(file), bytes_(std::move(bytes)), size_(size), part_(std::move(part)) {}

  [[nodiscard]] const InputFile& file() const { return file_; }
  [[nodiscard]] Count position() const { return position_; }

  // Throws unless `items` items of `item_size` bytes each are left.
  void require(Count items, Count item_size = 1) const;
  void skip(Count items, Count item_size = 1);
  void read(void* out, Count bytes);
  std::string text(Count bytes);
  // Reads one field of type T.
  template <class T>
  T next() {
    T value{};
    if (position_ + sizeof value > buffered_from_ + buffer_.size()) {
      read(&value, sizeof value);
    } else {
      std::memcpy(&value, &buffer_[position_ - buffered_from_], sizeof value);
      position_ += sizeof value;
    }
    return value;
  }

 private:
  const InputFile& file_;
  RangeReader bytes_;
  Count size_;
  std::string part_;
  Count position_ = 0;
  Count buffered_from_ = 0;
  std::string buffer_;
};

}  // namespace quantscope
