#include "ui/models/table_model.h"

#include <algorithm>
#include <cmath>

#include "engine/core/csv.h"
#include "ui/models/qt_text.h"

namespace quantscope::ui {
namespace {

int alignment_of(const Column& column) {
  return Qt::AlignVCenter | (column.style == Column::Style::text ? Qt::AlignLeft : Qt::AlignRight);
}

bool cell_less(const Cell& a, const Cell& b) {
  const auto* first = std::get_if<std::string>(&a);
  const auto* second = std::get_if<std::string>(&b);
  return first != nullptr && second != nullptr ? natural_less(*first, *second) : number_in(a) < number_in(b);
}

}  // namespace

void TableModel::set_table(Table table) {
  beginResetModel();
  table_ = std::move(table);
  greatest_.assign(table_.columns.size(), std::nullopt);
  const auto is_text = [](const Column& column) { return column.style == Column::Style::text; };
  const bool has_names = !table_.columns.empty() && is_text(table_.columns.front());
  searched_columns_.clear();
  for (std::size_t i = 0; i < table_.columns.size(); ++i) {
    if (!has_names || is_text(table_.columns[i])) searched_columns_.push_back(i);
  }
  arrange();
  endResetModel();
}

void TableModel::set_filter(const QString& words) {
  beginResetModel();
  words_ = split(lower_case(words.simplified().toStdString()), ' ');
  std::erase(words_, "");
  arrange();
  endResetModel();
}

void TableModel::sort(int column, Qt::SortOrder order) {
  beginResetModel();
  sort_column_ = column;
  sort_order_ = order;
  arrange();
  endResetModel();
}

void TableModel::arrange() {
  order_.clear();
  for (std::size_t row = 0; row < table_.rows; ++row) {
    if (words_.empty() || passes_filter(row)) order_.push_back(row);
  }
  if (sort_column_ < 0 || sort_column_ >= columnCount()) return;
  std::vector<Cell> keys(table_.rows);
  for (const std::size_t row : order_) keys[row] = table_.cell(row, static_cast<std::size_t>(sort_column_));
  // Empty cells go last either way.
  const auto filled = std::stable_partition(order_.begin(), order_.end(), [&](std::size_t row) {
    return !std::holds_alternative<std::monostate>(keys[row]);
  });
  std::stable_sort(order_.begin(), filled, [&](std::size_t a, std::size_t b) {
    return sort_order_ == Qt::AscendingOrder ? cell_less(keys[a], keys[b]) : cell_less(keys[b], keys[a]);
  });
}

bool TableModel::passes_filter(std::size_t row) const {
  std::string line;
  for (const std::size_t column : searched_columns_) {
    line += display_text(table_.cell(row, column), table_.columns[column].style) + '\n';
  }
  line = lower_case(line);
  return std::all_of(words_.begin(), words_.end(),
                     [&](const std::string& word) { return line.find(word) != std::string::npos; });
}

QString TableModel::tab_separated(const std::vector<int>& rows, const std::vector<int>& columns) const {
  std::string text;
  const auto add_line = [&](const auto& cell_at) {
    for (const int column : columns) {
      text += delimited_field(cell_at(static_cast<std::size_t>(column)), '\t');
      text += column == columns.back() ? '\n' : '\t';
    }
  };
  add_line([&](std::size_t column) { return Cell(table_.columns[column].name); });
  for (const int row : rows)
    add_line([&](std::size_t column) { return table_.cell(table_row(row), column); });
  return qt_text(text);
}

int TableModel::rowCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(order_.size());
}

int TableModel::columnCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(table_.columns.size());
}

QVariant TableModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const auto at = static_cast<std::size_t>(index.column());
  const Column& column = table_.columns[at];
  const auto cell = [&] { return table_.cell(table_row(index.row()), at); };
  switch (role) {
    case Qt::DisplayRole: return qt_text(display_text(cell(), column.style));
    case Qt::TextAlignmentRole: return alignment_of(column);
    case Qt::ToolTipRole:
      return tooltip_text(qt_text(column.style == Column::Style::text ? display_text(cell(), column.style)
                                                                      : delimited_field(cell(), '\t')));
    case kBarRole: return bar(cell(), at);
    default: return {};
  }
}

QVariant TableModel::bar(const Cell& cell, std::size_t column) const {
  const Column::Style style = table_.columns[column].style;
  const std::optional<double> number = number_in(cell);
  if (!number || (style != Column::Style::decibels && style != Column::Style::share)) return {};
  std::optional<double>& greatest = greatest_[column];
  if (!greatest) {
    double found = 0;
    for (std::size_t row = 0; row < table_.rows; ++row) {
      const double other = number_in(table_.cell(row, column)).value_or(0);
      if (std::isfinite(other)) found = std::max(found, other);
    }
    greatest = found;
  }
  return *number > 0 ? std::min(*number / *greatest, 1.0) : 0.0;
}

QVariant TableModel::headerData(int section, Qt::Orientation orientation, int role) const {
  if (orientation != Qt::Horizontal || section < 0 || section >= columnCount()) return {};
  const Column& column = table_.columns[static_cast<std::size_t>(section)];
  switch (role) {
    case Qt::DisplayRole: return qt_text(column.title);
    case Qt::ToolTipRole: return tooltip_text(qt_text(column.help));
    case Qt::TextAlignmentRole: return alignment_of(column);
    default: return {};
  }
}

}  // namespace quantscope::ui
