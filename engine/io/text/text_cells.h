// Splits a line of text into cells, and parses the numbers in them.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace quantscope {

// How a file separates its cells and writes its numbers.
struct TextDialect {
  char separator = ',';  // a space stands for any run of blanks
  char decimal = '.';
  bool groups_digits = false;  // 1,234.5 or 1.234,5
};

// Replaces `cells` with views into the line, without the blanks and quotes around each. A quoted cell may
// hold the separator, and a doubled quote in it stays doubled.
void split_cells(std::string_view line, char separator, std::vector<std::string_view>& cells);

// Returns NaN for a word that marks a missing value, such as NA or #VALUE!. Returns nothing if the cell is
// empty or is not a number.
std::optional<double> number_in_cell(std::string_view cell, const TextDialect& dialect);

// Returns whether the line is blank or is a comment that begins with #.
bool is_empty_line(std::string_view line);

}  // namespace quantscope
