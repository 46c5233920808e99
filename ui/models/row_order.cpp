#include "ui/models/row_order.h"

#include <algorithm>

#include "engine/core/text.h"

namespace quantscope::ui {
namespace {

bool cell_less(const Cell& a, const Cell& b) {
  const auto* first = std::get_if<std::string>(&a);
  const auto* second = std::get_if<std::string>(&b);
  return first != nullptr && second != nullptr ? natural_less(*first, *second) : number_in(a) < number_in(b);
}

bool holds_words(const Table& table, std::size_t row, const std::vector<std::string>& words) {
  const auto is_text = [&](std::size_t column) { return table.columns[column].style == Column::Style::text; };
  std::string line;
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    if (is_text(column) || !is_text(0))
      line += display_text(table.cell(row, column), table.columns[column].style) + '\n';
  }
  line = lower_case(line);
  return std::ranges::all_of(
      words, [&](const std::string& word) { return line.find(lower_case(word)) != std::string::npos; });
}

}  // namespace

std::vector<std::size_t> row_order(const Table& table, const Arrangement& arrangement) {
  std::vector<std::size_t> order;
  for (std::size_t row = 0; row < table.rows; ++row) {
    if (arrangement.hidden_rows.contains(row)) continue;
    if (arrangement.words.empty() || holds_words(table, row, arrangement.words)) order.push_back(row);
  }
  if (arrangement.sort_column < 0 || arrangement.sort_column >= std::ssize(table.columns)) return order;
  std::vector<Cell> keys(table.rows);
  for (const std::size_t row : order)
    keys[row] = table.cell(row, static_cast<std::size_t>(arrangement.sort_column));
  const auto filled = std::stable_partition(order.begin(), order.end(), [&](std::size_t row) {
    return !std::holds_alternative<std::monostate>(keys[row]);
  });
  std::stable_sort(order.begin(), filled, [&](std::size_t a, std::size_t b) {
    return arrangement.descending ? cell_less(keys[b], keys[a]) : cell_less(keys[a], keys[b]);
  });
  return order;
}

}  // namespace quantscope::ui
