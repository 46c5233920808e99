// Text helpers. None depends on the locale.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/core/count.h"

namespace quantscope {

std::vector<std::string> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator);
// Returns a list such as "a, b and c".
std::string join_as_prose(std::vector<std::string> parts, std::string_view conjunction = "and");
// Returns a list such as "a, b, c and 4 more". Up to four names are listed in full.
std::string some_of(const std::vector<std::string>& names);
std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);

// `old_part` must not be empty.
std::string replace_all(std::string_view text, std::string_view old_part, std::string_view new_part);
// Replaces control characters with escapes, so that a name cannot break a line or drive a terminal.
std::string printable(std::string_view text);
// Returns the width in the cells of a terminal.
std::size_t display_width(const std::string& text);
// Quotes the text, if necessary, so that a POSIX shell reads it as one word.
std::string shell_quote(std::string_view word);

// Compares runs of digits as numbers, so that h.2 comes before h.10.
bool natural_less(std::string_view a, std::string_view b);
// Matches shell wildcards, in which * also matches dots. A name always matches itself.
bool glob_matches(const std::string& pattern, const std::string& name);

// These return nothing unless the whole text is such a number.
std::optional<Count> parse_count(std::string_view text);
std::optional<double> parse_finite(std::string_view text);

// These format numbers for people, as the examples show.
std::string with_thousands(Count value);                  // 1,234,567
std::string short_count(Count value);                     // 1.23 M
std::string short_bytes(Count bytes);                     // 1.23 MB
std::string percent(double share);                        // 12.3 %; never rounds up to 100 or down to 0
std::string three_digits(double value);                   // 0.123, 1,030
std::string counted(Count count, std::string_view noun);  // 1 row, 2 rows

}  // namespace quantscope
