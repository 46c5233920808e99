// Decodes a text file and splits it into lines. split_cells() then splits a line into cells.
#pragma once

#include <optional>

#include "engine/io/input_file.h"

namespace quantscope {

enum class TextEncoding : std::uint8_t { bytes, utf16_little, utf16_big };

// Tells the encoding from a file's first bytes, by the byte order mark or by the positions of the zero bytes.
// Returns nothing if they are not text.
std::optional<TextEncoding> text_encoding_of(std::string_view head);

// An unpaired surrogate becomes U+FFFD, and so does each half of a pair that `units` cuts through.
std::string utf8_of_utf16(std::string units, bool is_big_endian);

// Reads a file line by line, converting UTF-16 to UTF-8. LF, CR and CRLF each end a line, except inside a
// quoted cell.
class TextLines {
 public:
  // Give the `separator` of the cells if it is known. A quote that is never closed then runs to the end of
  // the file. Otherwise a quote may open after any usual separator, and one that is never closed is an error.
  TextLines(const InputFile& file, TextEncoding encoding, std::optional<char> separator = {})
      : file_(file), encoding_(encoding), separator_(separator) {}

  // Moves to the next line, and returns false at the end of the file. Throws if the line is past the limits.
  bool next();
  [[nodiscard]] const std::string& text() const { return line_; }
  // Returns the number of the line on which text() begins, counting from 1.
  [[nodiscard]] Count number() const { return number_; }

 private:
  bool refill();
  [[nodiscard]] bool is_at_cell_start() const;

  const InputFile& file_;
  TextEncoding encoding_;
  std::optional<char> separator_;
  Count file_position_ = 0;
  std::string buffer_;
  std::size_t position_ = 0;
  std::string line_;
  Count number_ = 0;
  Count ended_lines_ = 0;
  bool follows_return_ = false;
};

}  // namespace quantscope
