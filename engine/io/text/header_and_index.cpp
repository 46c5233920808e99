#include "engine/io/text/header_and_index.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/core/text.h"

namespace quantscope {
namespace {

// Returns whether the cells are consecutive whole numbers that begin at 0 or 1.
bool counts_up(const Cells& cells) {
  const std::optional<Count> first = parse_count(cells[0]);
  for (std::size_t i = 0; first && i < cells.size(); ++i) {
    if (cells[i] != std::to_string(*first + i)) return false;
  }
  return first && *first <= 1;
}

Cells first_cells(CellRows rows) {
  Cells first;
  for (const CellRow& row : rows) first.push_back(row.cells[0]);
  return first;
}

bool has_fractions(CellRows rows) {
  return std::ranges::any_of(rows, [](const CellRow& row) {
    return std::ranges::any_of(
        row.cells, [](std::string_view cell) { return cell.find_first_of(".,") != std::string_view::npos; });
  });
}

// A single column that begins with 0 either begins with that value, or has the name that pandas gives it.
// Returns whether it is the name, or nothing if the other rows do not tell.
std::optional<bool> is_zero_a_header(CellRows rows, TextLayout& layout) {
  std::vector<double> values;
  bool has_whole = false;
  for (const CellRow& row : rows.subspan(1)) {
    values.push_back(number_in_cell(row.cells[0], layout.dialect).value_or(NAN));
    has_whole = has_whole || is_whole_text(row.cells[0]);
  }
  // In a column of fractions, pandas writes 1 as 1.0.
  if (has_whole && has_fractions(rows)) return false;
  const Count line = rows[0].number;
  if (values[0] > 0 && std::ranges::is_sorted(values)) {
    layout.remark =
        fmt::format("Line {0} is taken for a value, as the column rises from it (if not, skip={0}).", line);
    return false;
  }
  if (has_whole || std::ranges::count(values, 0.0) == 0) return std::nullopt;
  layout.remark =
      fmt::format("Line {} is taken for the header that pandas writes (if not, skip={}).", line, line - 1);
  return true;
}

// Counts the columns at the left that the header marks as an index: by an empty title, by a title such as
// `id`, or by a name that stands before numbered columns.
Count titled_index_columns(CellRows rows, const Cells& titles, std::size_t width) {
  constexpr std::array kIndexTitles = {"index", "id", "idx", "row", "step", "epoch", "iteration", "code"};
  const std::size_t most = std::min(titles.size(), width - 1);
  for (std::size_t i = 0; i < most; ++i) {
    const std::string title = lower_case(titles[i]);
    const bool is_whole = std::ranges::all_of(
        rows, [&](const CellRow& row) { return i < row.cells.size() && is_whole_text(row.cells[i]); });
    const Cells rest(titles.begin() + static_cast<std::ptrdiff_t>(i) + 1, titles.end());
    const bool names_the_index =
        !is_whole_text(title) && rest.size() > 1 && rest[0] == "0" && counts_up(rest);
    const bool has_index_title =
        is_whole && (std::ranges::count(kIndexTitles, title) > 0 || title.starts_with("unnamed"));
    if (!title.empty() && !names_the_index && !has_index_title) return i;
  }
  return most;
}

}  // namespace

bool is_heading(const Cells& cells, const std::vector<bool>& is_numeric, const TextDialect& dialect) {
  std::size_t numbers = 0;
  std::size_t words = 0;
  for (std::size_t i = 0; i < std::min(cells.size(), is_numeric.size()); ++i) {
    if (is_numeric[i] && !cells[i].empty()) ++(number_in_cell(cells[i], dialect) ? numbers : words);
  }
  const bool begins_with_word = !cells[0].empty() && !number_in_cell(cells[0], dialect);
  const bool has_fraction = std::ranges::any_of(
      cells, [&](std::string_view cell) { return number_in_cell(cell, dialect) && !is_whole_text(cell); });
  return numbers == 0 || words > numbers ||
         (begins_with_word && ((is_numeric[0] && !has_fraction) || cells.size() < is_numeric.size()));
}

bool is_numbered_header(CellRows rows, bool is_below_header, TextLayout& layout) {
  const Cells& cells = rows[0].cells;
  const auto corner = std::ranges::find_if_not(cells, &std::string_view::empty);
  const Cells names(corner + (corner == cells.begin() && !layout.is_numeric[0] ? 1 : 0), cells.end());
  if (rows.size() < 2 || names.empty()) return false;
  const bool are_whole = std::ranges::all_of(names, is_whole_text);
  if (cells[0].empty()) {
    const Cells labels = first_cells(rows.subspan(1));
    if (is_below_header && std::ranges::all_of(labels, &std::string_view::empty)) return false;
    if (counts_up(names) || (are_whole && has_fractions(rows)) || (labels.size() > 1 && counts_up(labels)))
      return true;
    layout.doubts.push_back(
        fmt::format("line {} begins with an empty cell, and may be a header (skip={}:index=1)",
                    rows[0].number, rows[0].number));
    return false;
  }
  if (!are_whole) return false;
  const bool counts = names[0] == "0" && counts_up(names);
  if (counts && layout.is_numeric.size() == 1) {
    if (const std::optional<bool> is_name = is_zero_a_header(rows, layout)) return *is_name;
  }
  const bool is_header = counts && has_fractions(rows) &&
                         (names.size() > 1 || std::ranges::none_of(rows.subspan(1), [](const CellRow& row) {
                            return is_whole_text(row.cells[0]);
                          }));
  if (is_header) {
    layout.doubts.push_back(
        fmt::format("line {} counts the columns as pandas does, but may be values (skip={})", rows[0].number,
                    rows[0].number - 1));
  } else if (counts || (has_fractions(rows) && names.size() > 1 && !is_below_header)) {
    layout.doubts.push_back(fmt::format("line {} has only whole numbers, and may be a header (skip={})",
                                        rows[0].number, rows[0].number));
  }
  return is_header;
}

Count infer_index_columns(CellRows rows, const CellRow* header, TextLayout& layout) {
  if (layout.is_numeric.size() < 2) return 0;
  if (const Count titled =
          header != nullptr ? titled_index_columns(rows, header->cells, layout.is_numeric.size()) : 0;
      titled > 0)
    return titled;
  const Cells first = first_cells(rows);
  if (!layout.is_numeric[0] || rows.size() < 3) return 0;
  if (!counts_up(first)) {
    if (std::ranges::all_of(first, is_whole_text) && has_fractions(rows))
      layout.doubts.emplace_back("the first column has only whole numbers, and may be an index (index=1)");
    return 0;
  }
  const bool is_index = has_fractions(rows);
  layout.doubts.emplace_back(is_index ? "the first column counts the rows, but may be values (index=0)"
                                      : "the first column may be an index (index=1)");
  return is_index ? 1 : 0;
}

}  // namespace quantscope
