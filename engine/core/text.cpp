#include "engine/core/text.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace quantscope {
namespace {

bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

// Removes the leading digits from `text` and returns them without leading zeros.
std::string_view take_number(std::string_view& text) {
  const auto length =
      static_cast<std::size_t>(std::find_if_not(text.begin(), text.end(), is_digit) - text.begin());
  std::string_view digits = text.substr(0, length);
  text.remove_prefix(length);
  digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size()));
  return digits;
}

template <class Number>
std::optional<Number> parse_whole_text(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  Number value{};
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), value);
  if (failure != std::errc{} || end != text.end()) return std::nullopt;
  return value;
}

// Returns the bytes of the character with which the text begins, or 0 if that is not valid UTF-8.
std::size_t utf8_length(std::string_view text) {
  const auto byte = [&](std::size_t i) { return i < text.size() ? static_cast<unsigned char>(text[i]) : 0; };
  const int lead = byte(0);
  if (lead < 0x80) return 1;
  // The range of the second byte rules out overlong forms, surrogates and values past U+10FFFF.
  const int least = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  const int most = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  if (lead < 0xC2 || lead > 0xF4 || byte(1) < least || byte(1) > most) return 0;
  const std::size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  for (std::size_t i = 2; i < length; ++i) {
    if ((byte(i) & 0xC0) != 0x80) return 0;
  }
  return length;
}

// Replaces each byte that is not part of a UTF-8 character, and each for which `is_special` holds.
template <class IsSpecial, class Escape>
std::string with_escapes(std::string_view text, const IsSpecial& is_special, const Escape& escape) {
  std::string safe;
  while (!text.empty()) {
    const auto byte = static_cast<unsigned char>(text.front());
    const std::size_t length = is_special(byte) ? 0 : utf8_length(text);
    length > 0 ? safe += text.substr(0, length) : safe += escape(byte);
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return safe;
}

std::string with_prefix(Count amount, const std::array<const char*, 7>& units) {
  auto value = static_cast<double>(amount);
  std::size_t unit = 0;
  for (; value >= 999.5 && unit + 1 < units.size(); ++unit) value /= 1000;
  return fmt::format("{:.3g}{}", value, units[unit]);
}

}  // namespace

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (std::size_t at = text.find(separator); at != std::string_view::npos; at = text.find(separator)) {
    parts.emplace_back(text.substr(0, at));
    text.remove_prefix(at + 1);
  }
  parts.emplace_back(text);
  return parts;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (i > 0) text += separator;
    text += parts[i];
  }
  return text;
}

std::string join_as_prose(std::vector<std::string> parts, std::string_view conjunction) {
  if (parts.size() < 2) return join(parts, "");
  const std::string last = parts.back();
  parts.pop_back();
  return fmt::format("{} {} {}", join(parts, ", "), conjunction, last);
}

std::string some_of(const std::vector<std::string>& names) {
  constexpr std::ptrdiff_t kMostNamed = 3;
  if (std::ssize(names) <= kMostNamed + 1) return join_as_prose(names);
  return join({names.begin(), names.begin() + kMostNamed}, ", ") + " and " +
         with_thousands(names.size() - kMostNamed) + " more";
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const std::size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::string printable(std::string_view text) {
  return with_escapes(
      text, [](unsigned char byte) { return byte < 0x20 || byte == 0x7F; },
      [](unsigned char byte) { return fmt::format("\\x{:02x}", byte); });
}

std::string replace_all(std::string_view text, std::string_view old_part, std::string_view new_part) {
  std::string changed;
  for (std::size_t at = 0; (at = text.find(old_part)) != std::string_view::npos;
       text.remove_prefix(at + old_part.size()))
    changed.append(text.substr(0, at)).append(new_part);
  return changed.append(text);
}

// fmt knows which characters are wide, so the padding that it adds reveals the width.
std::size_t display_width(const std::string& text) {
  const std::size_t ample = 2 * text.size();
  return ample - (fmt::formatted_size("{:{}}", text, ample) - text.size());
}

std::string shell_quote(std::string_view word) {
  constexpr std::string_view kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=:,./@%";
  if (!word.empty() && word.find_first_not_of(kPlain) == std::string_view::npos) return std::string(word);
  // A clipboard or a web page can carry only UTF-8, so the shell makes any other byte itself.
  const auto escape = [](unsigned char byte) {
    return byte == '\'' ? R"('\'')" : fmt::format(R"sh('"$(printf '\{:03o}')"')sh", byte);
  };
  return '\'' + with_escapes(word, [](unsigned char byte) { return byte == '\''; }, escape) + '\'';
}

bool natural_less(std::string_view a, std::string_view b) {
  // Skip the common prefix, except for digits at its end, which may begin two different numbers.
  auto common = static_cast<std::size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
  while (common > 0 && is_digit(a[common - 1])) --common;
  std::string_view left = a.substr(common);
  std::string_view right = b.substr(common);
  while (!left.empty() && !right.empty()) {
    if (is_digit(left.front()) && is_digit(right.front())) {
      const std::string_view x = take_number(left);
      const std::string_view y = take_number(right);
      if (x != y) return x.size() != y.size() ? x.size() < y.size() : x < y;
    } else if (left.front() != right.front()) {
      return static_cast<unsigned char>(left.front()) < static_cast<unsigned char>(right.front());
    } else {
      left.remove_prefix(1);
      right.remove_prefix(1);
    }
  }
  return left.empty() && right.empty() ? a < b : left.empty();
}

bool glob_matches(const std::string& pattern, const std::string& name) {
  return pattern == name || fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

std::optional<Count> parse_count(std::string_view text) {
  return parse_whole_text<Count>(text);
}

std::optional<double> parse_finite(std::string_view text) {
  const auto value = parse_whole_text<double>(text);
  return value && std::isfinite(*value) ? value : std::nullopt;
}

std::string with_thousands(Count value) {
  std::string text = std::to_string(value);
  for (std::size_t end = text.size(); end > 3; end -= 3) text.insert(end - 3, 1, ',');
  return text;
}

std::string short_count(Count value) {
  return with_prefix(value, {"", " k", " M", " G", " T", " P", " E"});
}

std::string short_bytes(Count bytes) {
  return with_prefix(bytes, {" B", " kB", " MB", " GB", " TB", " PB", " EB"});
}

std::string percent(double share) {
  if (share > 0 && share < 0.0005) return "<0.1 %";
  if (share < 1 && share >= 0.9995) return ">99.9 %";
  return fmt::format("{:.1f} %", share * 100);
}

std::string three_digits(double value) {
  const std::string text = fmt::format("{:.3g}", value);
  return value >= 999.5 && value < 1e15 ? with_thousands(static_cast<Count>(parse_finite(text).value_or(0)))
                                        : text;
}

std::string counted(Count count, std::string_view noun) {
  return fmt::format("{} {}{}", with_thousands(count), noun, count == 1 ? "" : "s");
}

}  // namespace quantscope
