#pragma once

#include <optional>

#include "engine/io/input_file.h"

namespace quantscope {

enum class TextEncoding : std::uint8_t { bytes, utf16_little, utf16_big };

// By the byte order mark, or by where the zeros are. Empty where the bytes are not text.
std::optional<TextEncoding> text_encoding_of(std::string_view head);

// A text file's lines in UTF-8, whatever ends them. A quoted cell may hold line ends.
class TextLines {
 public:
  TextLines(const InputFile& file, TextEncoding encoding) : file_(file), encoding_(encoding) {}

  // False at the end.
  bool next();
  [[nodiscard]] const std::string& text() const { return line_; }
  // Of its first character, from 1.
  [[nodiscard]] Count number() const { return number_; }

 private:
  bool refill();

  const InputFile& file_;
  TextEncoding encoding_;
  Count file_position_ = 0;
  std::string buffer_;
  std::size_t position_ = 0;
  std::string line_;
  Count number_ = 0;
  Count ended_lines_ = 0;
  bool follows_return_ = false;
};

}  // namespace quantscope
