// The steps that prepare a text for byte-pair encoding. Each does what its namesake in Hugging Face's
// `tokenizers` does. All text is valid UTF-8.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace quantscope {

// SentencePiece writes this character for a space.
inline constexpr std::string_view kSpaceMark = "▁";

// Returns the bytes of the character that begins with this byte.
std::size_t character_length(char first);

// Byte-level vocabularies spell each byte as a printable character. The reverse gives nothing for a text that
// has any other character.
std::string bytes_as_characters(std::string_view bytes);
std::optional<std::string> characters_as_bytes(std::string_view text);

using Normalizer = std::function<std::string(std::string text)>;

// `form` is NFC, NFD, NFKC or NFKD.
Normalizer unicode_normalizer(const std::string& form);
Normalizer prefix_normalizer(std::string prefix);
// These throw if the pattern is not valid, here and below.
Normalizer pattern_normalizer(const std::string& pattern, std::string replacement);

// Returns a pattern that matches only this text.
std::string literal_pattern(std::string_view text);

// Appends the parts of a word to `parts`. `is_first` says whether the word begins the whole text.
using Splitter = std::function<void(std::string word, bool is_first, std::vector<std::string>& parts)>;

// What becomes of the matches.
enum class SplitRule : std::uint8_t { removed, isolated, merged_with_previous, merged_with_next, contiguous };

// With `inverts`, what lies between the matches takes their place.
Splitter pattern_splitter(const std::string& pattern, SplitRule rule = SplitRule::isolated,
                          bool inverts = false);
// Turns bytes into characters, after splitting as GPT-2 does if `splits` is set.
Splitter byte_level_splitter(bool splits, bool adds_space = false);

enum class SpacePrefix : std::uint8_t { never, first, always };
Splitter metaspace_splitter(std::string mark, SpacePrefix prefix, bool splits);

}  // namespace quantscope
