#include "engine/io/text/text_cells.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <string>

#include "engine/core/text.h"

namespace quantscope {
namespace {

constexpr std::string_view kBlanks = " \t";
constexpr std::size_t kLongestNumber = 800;  // any double, written out in full

// Removes the marks between groups of three digits. Returns false if the digits are grouped in any other way.
bool remove_digit_groups(std::string& text, char decimal) {
  const std::size_t begin = text.starts_with('-') ? 1 : 0;
  std::size_t end = std::min(text.find(decimal), text.size());
  const std::string_view marks = decimal == '.' ? ", '" : ". '";
  while (end >= begin + 5 && marks.find(text[end - 4]) != std::string_view::npos) text.erase(end -= 4, 1);
  return text.find_first_of(marks) == std::string::npos &&
         (end == std::min(text.find(decimal), text.size()) || (end <= begin + 3 && text[begin] != '0'));
}

// Parses all of the text as a number. One out of range becomes zero or an infinity.
std::optional<double> parse_plain_number(std::string_view text) {
  double value = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (end != text.data() + text.size() || failure == std::errc::invalid_argument) return std::nullopt;
  if (failure == std::errc()) return value;
  const bool is_tiny = text.find("e-") != std::string_view::npos ||
                       text.find("E-") != std::string_view::npos || text.find("0.") <= 1;
  return std::copysign(is_tiny ? 0 : HUGE_VAL, text.starts_with('-') ? -1 : 1);
}

}  // namespace

void split_cells(std::string_view line, char separator, std::vector<std::string_view>& cells) {
  const bool by_blanks = separator == ' ';
  const auto skip_blanks = [&](std::size_t at) {
    while (at < line.size() && (line[at] == ' ' || (line[at] == '\t' && separator != '\t'))) ++at;
    return at;
  };
  cells.clear();
  for (std::size_t begin = skip_blanks(0); begin < line.size() || (!by_blanks && begin == line.size());) {
    std::size_t from = begin;
    if (line.substr(begin).starts_with('"')) {
      from = line.find('"', begin + 1);
      while (from != std::string_view::npos && line.substr(from).starts_with("\"\""))
        from = line.find('"', from + 2);
    }
    const std::size_t end =
        std::min(by_blanks ? line.find_first_of(kBlanks, from) : line.find(separator, from), line.size());
    std::string_view cell = trim(line.substr(begin, end - begin));
    if (cell.size() >= 2 && cell.starts_with('"') && cell.ends_with('"'))
      cell = trim(cell.substr(1, cell.size() - 2));
    cells.push_back(cell);
    begin = skip_blanks(end + 1);
  }
}

std::optional<double> number_in_cell(std::string_view cell, const TextDialect& dialect) {
  if (cell.empty() || cell.size() > kLongestNumber) return std::nullopt;
  if (dialect.decimal == '.') {
    if (const std::optional<double> plain = parse_plain_number(cell)) return plain;
  }
  std::string text = lower_case(cell);
  constexpr auto kMissing =
      std::to_array<std::string_view>({"na", "n/a", "#n/a", "#nv", "<na>", "null", "none"});
  // Spreadsheets write their errors in capitals in every language, such as #VALUE! and #NAME?.
  if (text.size() > 3 && text[0] == '#' && (text.back() == '!' || text.back() == '?') &&
      text.find(' ') == std::string::npos && text != cell)
    return NAN;
  if (std::ranges::find(kMissing, text) != kMissing.end()) return NAN;
  if (std::ranges::any_of(text, [](char byte) { return (byte & 0x80) != 0; })) {
    for (const auto& [from, to] : {std::pair("−", "-"),
                                   {"∞", "inf"},
                                   {"\u00A0", " "},
                                   {"\u202F", " "},
                                   {"’", "'"},
                                   {"．", "."},
                                   {"－", "-"},
                                   {"＋", "+"}})
      text = replace_all(text, from, to);
    // East Asian keyboards type the full-width digits U+FF10 to U+FF19.
    for (char digit = 0; digit < 10; ++digit)
      text =
          replace_all(text, std::string("\xEF\xBC") + static_cast<char>(0x90 + digit), std::to_string(digit));
    text = trim(text);
  }
  if (text.starts_with('+') && !text.starts_with("+-")) text.erase(0, 1);
  if (dialect.groups_digits && !remove_digit_groups(text, dialect.decimal)) return std::nullopt;
  if (dialect.decimal == ',') {
    if (text.find('.') != std::string::npos || text.ends_with(',')) return std::nullopt;
    std::ranges::replace(text, ',', '.');
  }
  return parse_plain_number(text);
}

bool is_empty_line(std::string_view line) {
  const std::string_view text = trim(line);
  if (!text.starts_with('#')) return text.empty();
  // A spreadsheet's errors begin with the same sign as a comment.
  return !number_in_cell(text.substr(0, text.find_first_of(",;\t| ")), {});
}

}  // namespace quantscope
