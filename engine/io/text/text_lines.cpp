#include "engine/io/text/text_lines.h"

#include <fmt/core.h>
#include <iconv.h>

#include <algorithm>
#include <utility>

#include "engine/core/error.h"
#include "engine/io/limits.h"

namespace quantscope {
namespace {

bool has_only_text_bytes(std::string_view text) {
  return std::ranges::none_of(
      text, [](unsigned char byte) { return byte < ' ' && (byte < '\t' || byte > '\r') && byte != 0x1A; });
}

}  // namespace

std::string utf8_of_utf16(std::string units, bool is_big_endian) {
  iconv_t converter = iconv_open("UTF-8", is_big_endian ? "UTF-16BE" : "UTF-16LE");
  if (reinterpret_cast<std::intptr_t>(converter) == -1)
    throw Error("cannot decode UTF-16: " + last_system_error());
  std::size_t in_left = units.size() / 2 * 2;
  std::string text(in_left / 2 * 3, '\0');
  std::size_t out_left = text.size();
  char* in = units.data();
  char* out = text.data();
  while (iconv(converter, &in, &in_left, &out, &out_left) == SIZE_MAX)
    std::copy_n(is_big_endian ? "\xFF\xFD" : "\xFD\xFF", 2, in);
  iconv_close(converter);
  text.resize(text.size() - out_left);
  return text;
}

std::optional<TextEncoding> text_encoding_of(std::string_view head) {
  for (const bool is_big : {false, true}) {
    std::size_t zeros = 0;
    for (std::size_t i = is_big ? 0 : 1; i < head.size(); i += 2) zeros += head[i] == '\0' ? 1 : 0;
    const bool looks_so =
        head.starts_with(is_big ? "\xFE\xFF" : "\xFF\xFE") || (zeros > 0 && 3 * zeros >= head.size());
    if (looks_so && has_only_text_bytes(utf8_of_utf16(std::string(head), is_big)))
      return is_big ? TextEncoding::utf16_big : TextEncoding::utf16_little;
  }
  return has_only_text_bytes(head) ? std::optional(TextEncoding::bytes) : std::nullopt;
}

bool TextLines::refill() {
  constexpr Count kAtOnce = 65'536;
  const Range bytes{file_position_, std::min(file_position_ + kAtOnce, file_.size())};
  buffer_ = file_.read_text(bytes);
  if (encoding_ != TextEncoding::bytes)
    buffer_ = utf8_of_utf16(std::move(buffer_), encoding_ == TextEncoding::utf16_big);
  position_ = bytes.begin == 0 && buffer_.starts_with("\xEF\xBB\xBF") ? 3 : 0;
  file_position_ = bytes.end;
  if (line_.size() > limits::kTextLineBytes)
    file_.fail(fmt::format("line {} is longer than the limit of {} bytes", number_, limits::kTextLineBytes));
  return position_ < buffer_.size();
}

// A quote opens a cell only at the cell's start, because 5" is a length.
bool TextLines::is_at_cell_start() const {
  if (separator_) {
    const std::size_t last = line_.find_last_not_of(separator_ == '\t' ? " " : " \t");
    return last == std::string::npos || line_[last] == separator_;
  }
  return line_.empty() ||
         (line_[0] != '#' && std::string_view(",;\t|").find(line_.back()) != std::string_view::npos);
}

bool TextLines::next() {
  line_.clear();
  number_ = ended_lines_ + 1;
  bool is_quoted = false;
  bool was_quoted = false;
  Count separators = 0;
  while (position_ < buffer_.size() || refill()) {
    const char next = buffer_[position_++];
    if (std::exchange(follows_return_, next == '\r') && next == '\n') continue;
    if (next == '\n' || next == '\r') {
      ++ended_lines_;
      if (!is_quoted) return true;
    }
    if (next == '"') {
      const bool opens = is_at_cell_start() || (was_quoted && line_.back() == '"');  // "" is an escaped quote
      was_quoted = is_quoted;
      is_quoted = !is_quoted && opens;
    }
    const bool may_separate = next == ',' || next == ';' || next == '\t' || next == '|' || next == ' ';
    if (may_separate && ++separators > limits::kTextLineSeparators)
      file_.fail(fmt::format("line {} has more separators than the limit of {}; save the array as .npy",
                             number_, limits::kTextLineSeparators));
    if (next != 0x1A) line_ += next;  // DOS's end-of-file mark is dropped
  }
  if (is_quoted && !separator_) file_.fail(fmt::format("line {}: a quote is never closed", number_));
  return !line_.empty();
}

}  // namespace quantscope
