#pragma once

#include <QAbstractTableModel>
#include <optional>
#include <vector>

#include "engine/results/table.h"

namespace quantscope::ui {

// An engine table in some order. Cells are made as they are shown.
class TableModel : public QAbstractTableModel {
  Q_OBJECT

 public:
  // The length of the bar behind a number, from 0 to 1.
  static constexpr int kBarRole = Qt::UserRole;

  using QAbstractTableModel::QAbstractTableModel;

  void set_table(Table table);

  // The rows of the table to show, from the top.
  void set_order(std::vector<std::size_t> order);
  [[nodiscard]] std::size_t table_row(int row) const { return order_[static_cast<std::size_t>(row)]; }
  // Returns the rows as text, with a header line and numbers at full precision.
  [[nodiscard]] QString tab_separated(const std::vector<int>& rows, const std::vector<int>& columns) const;

  [[nodiscard]] int rowCount(const QModelIndex& parent = {}) const override;
  [[nodiscard]] int columnCount(const QModelIndex& parent = {}) const override;
  [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;
  [[nodiscard]] QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

 private:
  [[nodiscard]] QVariant bar(const Cell& cell, std::size_t column) const;

  Table table_;
  std::vector<std::size_t> order_;

  mutable std::vector<std::optional<double>> greatest_;
};

}  // namespace quantscope::ui
