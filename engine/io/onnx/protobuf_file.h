// Walks the fields of Protocol Buffers messages in a file, without loading it. protozero decodes them from a
// small window, and a field that has a length is returned as a range of the file.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/io/stored_tensor.h"

namespace quantscope {

struct ProtobufField {
  std::uint32_t number = 0;
  bool has_length = false;   // whether it is a message, a text or a packed list
  std::uint64_t varint = 0;  // its value, if it is a varint
  Range bytes;               // its contents, if it has a length
};

class ProtobufFile {
 public:
  explicit ProtobufFile(SharedFile file) : file_(std::move(file)) {}

  [[nodiscard]] const SharedFile& file() const { return file_; }
  // Throws if the message is damaged.
  void visit_fields(Range message, const std::function<void(const ProtobufField&)>& visit);
  // Throws once all texts together are longer than limits::kHeaderBytes.
  std::string text(const ProtobufField& field);
  // Appends the varints of a repeated field, packed or not. Throws if the list grows past limits::kRank.
  void append_counts(const ProtobufField& field, Shape& counts);

 private:
  // Returns at least the first 32 bytes of the range, or all of a shorter one.
  std::string_view window_at(Range bytes);
  [[noreturn]] void fail_as_damaged(Count position) const;

  SharedFile file_;
  std::string window_;
  Count window_begin_ = 0;
  Count text_bytes_ = 0;
};

// Decodes the varint at `*next` and moves past it. Returns nothing if it is too long or cut off.
std::optional<std::uint64_t> next_varint(const char** next, const char* end);

}  // namespace quantscope
