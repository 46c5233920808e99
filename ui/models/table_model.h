#pragma once

#include <QAbstractTableModel>
#include <optional>
#include <vector>

#include "engine/core/table.h"

namespace quantscope::ui {

// An engine table, sorted on its raw values and filtered. Cells are made as they are shown.
class TableModel : public QAbstractTableModel {
  Q_OBJECT

 public:
  // The length of the bar behind a number, from 0 to 1.
  static constexpr int kBarRole = Qt::UserRole;

  using QAbstractTableModel::QAbstractTableModel;

  void set_table(Table table);
  [[nodiscard]] const Table& table() const { return table_; }
  // A row stays if every word occurs in one of its text cells or, where there are none, in one of its
  // numbers.
  void set_filter(const QString& words);
  [[nodiscard]] std::size_t table_row(int row) const { return order_[static_cast<std::size_t>(row)]; }
  // With a header line, and numbers in full.
  [[nodiscard]] QString tab_separated(const std::vector<int>& rows, const std::vector<int>& columns) const;

  [[nodiscard]] int rowCount(const QModelIndex& parent = {}) const override;
  [[nodiscard]] int columnCount(const QModelIndex& parent = {}) const override;
  [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;
  [[nodiscard]] QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
  void sort(int column, Qt::SortOrder order) override;

 private:
  void arrange();
  [[nodiscard]] bool passes_filter(std::size_t row) const;
  [[nodiscard]] QVariant bar(const Cell& cell, std::size_t column) const;

  Table table_;
  std::vector<std::size_t> order_;
  std::vector<std::string> words_;
  std::vector<std::size_t> searched_columns_;
  int sort_column_ = -1;
  Qt::SortOrder sort_order_ = Qt::AscendingOrder;
  mutable std::vector<std::optional<double>> greatest_;
};

}  // namespace quantscope::ui
