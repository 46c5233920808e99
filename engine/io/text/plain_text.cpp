#include "engine/io/text/plain_text.h"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>

#include "engine/io/text/text_lines.h"

namespace quantscope {

std::size_t valid_utf8_length(std::string_view text) {
  const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(text.data());
  utf8proc_ssize_t done = 0;
  for (utf8proc_int32_t character = 0; done < std::ssize(text);) {
    const utf8proc_ssize_t length = utf8proc_iterate(bytes + done, std::ssize(text) - done, &character);
    if (length < 0) break;
    done += length;
  }
  return static_cast<std::size_t>(done);
}

std::string read_plain_text(const InputFile& file, Count most_bytes) {
  std::string text = file.read_text({0, std::min(file.size(), most_bytes)});
  const TextEncoding encoding =
      text_encoding_of(std::string_view(text).substr(0, 512)).value_or(TextEncoding::bytes);
  if (encoding != TextEncoding::bytes)
    text = utf8_of_utf16(std::move(text), encoding == TextEncoding::utf16_big);
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  const std::size_t valid = valid_utf8_length(text);
  const bool is_cut = most_bytes < file.size() && text.size() - valid < 4;
  const bool is_whole = valid == text.size() || is_cut;
  text.resize(valid);
  if (!is_whole)
    file.fail(fmt::format("line {} is not UTF-8; save the text in that encoding",
                          std::ranges::count(text, '\n') + 1));
  return text;
}

}  // namespace quantscope
