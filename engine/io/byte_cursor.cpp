#include "engine/io/byte_cursor.h"

#include <algorithm>

namespace quantscope {

void ByteCursor::require(Count items, Count item_size) const {
  if (Count bytes = 0; !__builtin_mul_overflow(items, item_size, &bytes) && bytes <= size_ - position_)
    return;
  if (!part_.empty()) file_.fail("damaged: " + part_ + " ends too early; download or save it again");
  fail_as_truncated(file_, position_ + std::min(items, kMaxElements) * item_size);
}

void ByteCursor::skip(Count items, Count item_size) {
  require(items, item_size);
  position_ += items * item_size;
}

void ByteCursor::read(void* out, Count bytes) {
  constexpr Count kBufferBytes = 65'536;
  require(bytes);
  if (position_ + bytes > buffered_from_ + buffer_.size()) {
    buffer_.resize(std::max(bytes, std::min(kBufferBytes, size_ - position_)));
    buffered_from_ = position_;
    bytes_({position_, position_ + buffer_.size()}, buffer_.data());
  }
  std::memcpy(out, buffer_.data() + (position_ - buffered_from_), bytes);
  position_ += bytes;
}

std::string ByteCursor::text(Count bytes) {
  require(bytes);
  std::string found(bytes, '\0');
  read(found.data(), bytes);
  return found;
}

}  // namespace quantscope
