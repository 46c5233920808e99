// The cells of one line of text, and the numbers in them.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace quantscope {

struct TextDialect {
  char separator = ',';  // a space stands for any run of blanks
  char decimal = '.';
  bool groups_digits = false;  // 1,234.5 or 1.234,5
};

// Without the blanks and quotes around them. They point into the line.
void split_cells(std::string_view line, char separator, std::vector<std::string_view>& cells);

// NaN for the words that stand for a missing value. Empty where the cell is, or holds no number.
std::optional<double> number_in_cell(std::string_view cell, const TextDialect& dialect);

// Blank, or a comment.
bool is_empty_line(std::string_view line);

}  // namespace quantscope
