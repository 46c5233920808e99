#include "engine/model/tokenizer/text_steps.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <fmt/format.h>
#include <pcre2.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <memory>

#include "engine/core/error.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

// The character that stands for each byte. Printable Latin-1 stands for itself, and the rest follow U+00FF.
constexpr auto kByteCharacters = [] {
  std::array<unsigned, 256> characters{};
  for (unsigned byte = 0, next = 256; byte < characters.size(); ++byte)
    characters[byte] = (byte > ' ' && byte < 0x7F) || (byte > 0xA0 && byte != 0xAD) ? byte : next++;
  return characters;
}();

struct TextPart {
  std::string_view text;
  bool is_match;
};

class TextPattern {
 public:
  explicit TextPattern(const std::string& pattern) {
    // PCRE2's \s also matches U+180E, which Unicode and `tokenizers` do not count as white space.
    std::string own;
    for (std::size_t i = 0; i < pattern.size(); ++i) {
      const std::string next = pattern.substr(i, pattern[i] == '\\' ? 2 : 1);
      own += next == "\\s" ? "\\p{White_Space}" : next == "\\S" ? "\\P{White_Space}" : next;
      i += next.size() - 1;
    }
    int status = 0;
    PCRE2_SIZE offset = 0;
    code_.reset(pcre2_compile(reinterpret_cast<PCRE2_SPTR>(own.data()), own.size(),
                              PCRE2_UTF | PCRE2_UCP | PCRE2_MULTILINE | PCRE2_NEVER_BACKSLASH_C, &status,
                              &offset, nullptr),
                pcre2_code_free);
    if (!code_) throw Error(fmt::format("the pattern {} is not valid: {}", pattern, message_of(status)));
    pcre2_jit_compile(code_.get(), PCRE2_JIT_COMPLETE);
  }

  // Cuts the text into matches and what lies between them. No part is empty.
  [[nodiscard]] std::vector<TextPart> parts_of(std::string_view text) const {
    const std::unique_ptr<pcre2_match_data, void (*)(pcre2_match_data*)> match(
        pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
    std::vector<TextPart> parts;
    std::size_t done = 0;
    while (done < text.size()) {
      const int status = pcre2_match(code_.get(), reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(),
                                     done, PCRE2_NO_UTF_CHECK | PCRE2_NOTEMPTY, match.get(), nullptr);
      if (status == PCRE2_ERROR_NOMATCH) break;
      if (status < 0) throw Error("the tokenizer's pattern failed on this text: " + message_of(status));
      const PCRE2_SIZE* found = pcre2_get_ovector_pointer(match.get());
      if (found[0] > done) parts.push_back({text.substr(done, found[0] - done), false});
      parts.push_back({text.substr(found[0], found[1] - found[0]), true});
      done = found[1];
    }
    if (done < text.size()) parts.push_back({text.substr(done), false});
    return parts;
  }

 private:
  static std::string message_of(int status) {
    std::array<PCRE2_UCHAR, 256> message{};
    pcre2_get_error_message(status, message.data(), message.size());
    return reinterpret_cast<const char*>(message.data());
  }

  std::shared_ptr<pcre2_code> code_;
};

}  // namespace

std::size_t character_length(char first) {
  return static_cast<std::size_t>(std::max(std::countl_one(static_cast<unsigned char>(first)), 1));
}

std::string bytes_as_characters(std::string_view bytes) {
  std::string text;
  for (const unsigned char byte : bytes) {
    const unsigned character = kByteCharacters[byte];
    if (character >= 0x80) text += static_cast<char>(0xC0U | character >> 6U);
    text += static_cast<char>(character >= 0x80 ? 0x80U | (character & 0x3FU) : character);
  }
  return text;
}

std::optional<std::string> characters_as_bytes(std::string_view text) {
  std::string bytes;
  while (!text.empty()) {
    utf8proc_int32_t character = -1;
    utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &character);
    const auto* found = std::ranges::find(kByteCharacters, static_cast<unsigned>(character));
    if (found == kByteCharacters.end()) return std::nullopt;
    bytes += static_cast<char>(found - kByteCharacters.begin());
    text.remove_prefix(character_length(text[0]));
  }
  return bytes;
}

Normalizer unicode_normalizer(const std::string& form) {
  const auto options = static_cast<utf8proc_option_t>(
      UTF8PROC_STABLE | (form.ends_with('C') ? UTF8PROC_COMPOSE : UTF8PROC_DECOMPOSE) |
      (form.starts_with("NFK") ? UTF8PROC_COMPAT : 0));
  return [options](const std::string& text) {
    utf8proc_uint8_t* made = nullptr;
    const utf8proc_ssize_t length = utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                                 std::ssize(text), &made, options);
    const std::unique_ptr<void, void (*)(void*)> owner(made, std::free);
    if (length < 0) throw Error(fmt::format("the text cannot be normalized: {}", utf8proc_errmsg(length)));
    return std::string(reinterpret_cast<const char*>(made), length);
  };
}

Normalizer prefix_normalizer(std::string prefix) {
  return
      [prefix = std::move(prefix)](const std::string& text) { return text.empty() ? text : prefix + text; };
}

Normalizer pattern_normalizer(const std::string& pattern, std::string replacement) {
  return [matcher = TextPattern(pattern), replacement = std::move(replacement)](const std::string& text) {
    std::string changed;
    for (const TextPart& part : matcher.parts_of(text)) changed += part.is_match ? replacement : part.text;
    return changed;
  };
}

std::string literal_pattern(std::string_view text) {
  std::string pattern;
  for (const char byte : text) {
    if (std::string_view("\\^$.|?*+()[]{}").find(byte) != std::string_view::npos) pattern += '\\';
    pattern += byte;
  }
  return pattern;
}

Splitter pattern_splitter(const std::string& pattern, SplitRule rule, bool inverts) {
  return [matcher = TextPattern(pattern), rule, inverts](const std::string& word, bool,
                                                         std::vector<std::string>& parts) {
    using enum SplitRule;
    std::optional<bool> was_match;
    for (const TextPart& part : matcher.parts_of(word)) {
      const bool is_match = part.is_match != inverts;
      const bool joins = (rule == contiguous && was_match == is_match) ||
                         (rule == merged_with_previous && is_match && was_match == std::optional(false)) ||
                         (rule == merged_with_next && !is_match && was_match.value_or(false));
      was_match = is_match;
      if (joins) {
        parts.back() += part.text;
      } else if (rule != removed || !is_match) {
        parts.emplace_back(part.text);
      }
    }
  };
}

Splitter byte_level_splitter(bool splits, bool adds_space) {
  const TextPattern words(R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)");
  return [=](std::string word, bool, std::vector<std::string>& parts) {
    if (adds_space && !word.starts_with(' ')) word.insert(0, " ");
    for (const TextPart& part : splits ? words.parts_of(word) : std::vector<TextPart>{{word, false}})
      parts.push_back(bytes_as_characters(part.text));
  };
}

Splitter metaspace_splitter(std::string mark, SpacePrefix prefix, bool splits) {
  const Splitter at_marks = pattern_splitter(literal_pattern(mark), SplitRule::merged_with_next);
  return [=, mark = std::move(mark)](std::string word, bool is_first, std::vector<std::string>& parts) {
    word = replace_all(word, " ", mark);
    if ((prefix == SpacePrefix::always || (prefix == SpacePrefix::first && is_first)) &&
        !word.starts_with(mark))
      word.insert(0, mark);
    splits ? at_marks(std::move(word), is_first, parts) : parts.push_back(std::move(word));
  };
}

}  // namespace quantscope
