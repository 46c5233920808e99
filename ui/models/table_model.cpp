#include "ui/models/table_model.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/results/csv.h"
#include "ui/models/qt_text.h"

namespace quantscope::ui {
namespace {

int alignment_of(const Column& column) {
  return Qt::AlignVCenter | (column.style == Column::Style::text ? Qt::AlignLeft : Qt::AlignRight);
}

}  // namespace

void TableModel::set_table(Table table) {
  beginResetModel();
  table_ = std::move(table);
  greatest_.assign(table_.columns.size(), std::nullopt);
  order_.resize(table_.rows);
  std::iota(order_.begin(), order_.end(), 0);
  endResetModel();
}

void TableModel::set_order(std::vector<std::size_t> order) {
  beginResetModel();
  order_ = std::move(order);
  endResetModel();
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
    // Of a very long table, a sample. Its step is odd, so that it meets every format in turn.
    for (std::size_t row = 0; row < table_.rows; row += (table_.rows / 20'000) | 1U) {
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
