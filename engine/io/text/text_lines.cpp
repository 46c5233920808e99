#include "engine/io/text/text_lines.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "engine/io/limits.h"

namespace quantscope {
namespace {

// Nothing beyond the basic plane is part of a number, so each half of a pair may stand for itself.
std::string utf8_of_utf16(std::string_view units, bool is_big_endian) {
  std::string text;
  for (std::size_t i = 0; i + 1 < units.size(); i += 2) {
    const unsigned unit = static_cast<std::uint8_t>(units[i + (is_big_endian ? 1 : 0)]) |
                          static_cast<std::uint8_t>(units[i + (is_big_endian ? 0 : 1)]) << 8U;
    if (unit >= 0x800) text += static_cast<char>(0xE0U | unit >> 12U);
    if (unit >= 0x80)
      text += static_cast<char>(unit >= 0x800 ? 0x80U | (unit >> 6U & 63U) : 0xC0U | unit >> 6U);
    text += static_cast<char>(unit >= 0x80 ? 0x80U | (unit & 63U) : unit);
  }
  return text;
}

bool has_only_text_bytes(std::string_view text) {
  return std::ranges::none_of(
      text, [](unsigned char byte) { return byte < ' ' && (byte < '\t' || byte > '\r') && byte != 0x1A; });
}

}  // namespace

std::optional<TextEncoding> text_encoding_of(std::string_view head) {
  for (const bool is_big : {false, true}) {
    std::size_t zeros = 0;
    for (std::size_t i = is_big ? 0 : 1; i < head.size(); i += 2) zeros += head[i] == '\0' ? 1 : 0;
    const bool looks_so =
        head.starts_with(is_big ? "\xFE\xFF" : "\xFF\xFE") || (zeros > 0 && 3 * zeros >= head.size());
    if (looks_so && has_only_text_bytes(utf8_of_utf16(head, is_big)))
      return is_big ? TextEncoding::utf16_big : TextEncoding::utf16_little;
  }
  return has_only_text_bytes(head) ? std::optional(TextEncoding::bytes) : std::nullopt;
}

bool TextLines::refill() {
  constexpr Count kAtOnce = 65'536;
  const Range bytes{file_position_, std::min(file_position_ + kAtOnce, file_.size())};
  buffer_ = file_.read_text(bytes);
  if (encoding_ != TextEncoding::bytes)
    buffer_ = utf8_of_utf16(buffer_, encoding_ == TextEncoding::utf16_big);
  position_ = bytes.begin == 0 && buffer_.starts_with("\xEF\xBB\xBF") ? 3 : 0;
  file_position_ = bytes.end;
  if (line_.size() > limits::kTextLineBytes)
    file_.fail(fmt::format("line {} is longer than the limit of {} bytes", number_, limits::kTextLineBytes));
  return position_ < buffer_.size();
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
    // A quote opens a cell only at its start: 5" is a length.
    if (next == '"' && !line_.starts_with('#')) {
      const bool opens = line_.empty() ||
                         std::string_view(",;\t|").find(line_.back()) != std::string_view::npos ||
                         (was_quoted && line_.back() == '"');
      was_quoted = is_quoted;
      is_quoted = !is_quoted && opens;
    }
    const bool may_separate = next == ',' || next == ';' || next == '\t' || next == '|' || next == ' ';
    if (may_separate && ++separators > limits::kTextLineSeparators)
      file_.fail(fmt::format("line {} has more separators than the limit of {}; save the array as .npy",
                             number_, limits::kTextLineSeparators));
    if (next != 0x1A) line_ += next;  // DOS ends a file with it
  }
  if (is_quoted) file_.fail(fmt::format("line {}: a quote is never closed", number_));
  return !line_.empty();
}

}  // namespace quantscope
