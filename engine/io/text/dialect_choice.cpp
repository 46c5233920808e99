#include "engine/io/text/dialect_choice.h"

#include <fmt/core.h>

#include <algorithm>

namespace quantscope {
namespace {

// Scores a dialect by the digits that it reads as parts of numbers. The count of numbers breaks ties.
Count digits_read(CellRows rows, const TextDialect& dialect) {
  Count digits = 0;
  for (const CellRow& row : rows) {
    for (const std::string_view cell : row.cells) {
      if (number_in_cell(cell, dialect))
        digits += 1 + 1000 * static_cast<Count>(
                                 std::ranges::count_if(cell, [](char c) { return c >= '0' && c <= '9'; }));
    }
  }
  return digits;
}

// A line such as 1,5 is either two whole numbers or one number with a decimal comma. Returns whether it is
// the latter, or nothing if the rows do not tell.
std::optional<bool> is_one_decimal_column(CellRows by_commas) {
  bool has_pairs = false;
  bool has_sign_of_decimals = false;
  Count singles = 0;
  for (const CellRow& row : by_commas) {
    if (!number_in_cell(row.cells[0], {})) {
      if (row.cells.size() > 1) return false;
      continue;
    }
    if (row.cells.size() > 2 ||
        (row.cells.size() == 2 &&
         !number_in_cell(fmt::format("{},{}", row.cells[0], row.cells[1]), {';', ','})))
      return false;
    singles += row.cells.size() == 1 ? 1 : 0;
    has_pairs = has_pairs || row.cells.size() == 2;
    has_sign_of_decimals = has_sign_of_decimals ||
                           (row.cells.size() == 2 &&
                            (row.cells[0] == "-0" || (row.cells[1].size() > 1 && row.cells[1][0] == '0')));
  }
  if (!has_pairs) return false;
  // A spreadsheet writes 1 between 0,5 and 1,5. One short row alone may be a damaged row of two.
  return has_sign_of_decimals || singles > 1 ? std::optional(true) : std::nullopt;
}

// Returns whether this dialect already separates the numbers from the labels. A space, as in `row 7`, is then
// part of a label and not a separator.
bool leaves_only_labels(CellRows rows, const TextDialect& dialect) {
  const auto is_number = [&](std::string_view cell) { return number_in_cell(cell, dialect).has_value(); };
  Cells words;
  return !rows.empty() && std::ranges::all_of(rows.last((rows.size() + 1) / 2), [&](const CellRow& row) {
    return std::ranges::any_of(row.cells, is_number) &&
           std::ranges::all_of(row.cells, [&](std::string_view cell) {
             split_cells(cell, ' ', words);
             return words.size() < 2 || !std::ranges::all_of(words, is_number);
           });
  });
}

}  // namespace

void choose_dialect(const std::vector<SampledLine>& sample, const OptionValues& options, TextLayout& layout) {
  const auto allows = [&](const char* key, const char* value) {
    return options.at(key) == "auto" || options.at(key) == value;
  };
  std::optional<Count> most;
  for (const auto& [separator, option, plural] : kSeparators) {
    if (!allows("separator", option)) continue;
    if (separator == ' ' && most &&
        leaves_only_labels(rows_under(sample, layout.dialect.separator), layout.dialect))
      continue;
    const std::vector<CellRow> rows = rows_under(sample, separator);
    for (const TextDialect dialect :
         {TextDialect{separator, '.'}, {separator, ','}, {separator, '.', true}, {separator, ',', true}}) {
      if (!allows("decimal", dialect.decimal == '.' ? "point" : "comma")) continue;
      if (const Count digits = digits_read(rows, dialect); !most || digits > *most) {
        most = digits;
        layout.dialect = dialect;
      }
    }
  }
  TextDialect& dialect = layout.dialect;
  if (options.at("separator") == "auto" && dialect.separator == ',' && dialect.decimal == '.') {
    const std::optional<bool> is_decimal =
        options.at("decimal") == "auto" ? is_one_decimal_column(rows_under(sample, ',')) : false;
    if (is_decimal == true) dialect = {';', ','};
    if (!is_decimal)
      layout.doubts.emplace_back(
          "each line may instead be one number with a decimal comma (separator=semicolon)");
  }
  if (options.at("decimal") == "auto" && dialect.decimal == ',' &&
      digits_read(rows_under(sample, dialect.separator), {dialect.separator, '.', true}) == *most)
    layout.doubts.emplace_back(
        "every comma has three digits after it, and may instead group thousands (decimal=point)");
}

}  // namespace quantscope
