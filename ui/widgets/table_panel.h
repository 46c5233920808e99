#pragma once

#include "ui/models/row_order.h"
#include "ui/models/table_model.h"
#include "ui/state/services.h"
#include "ui/widgets/parts.h"

class QTableView;

namespace quantscope::ui {

// A table that sorts, filters, copies and exports itself.
class TablePanel : public Card {
  Q_OBJECT

 public:
  // `heading` is a title or a control. The name is for assistive tools.
  TablePanel(Services& services, QWidget* heading, const QString& name);

  // Shows the table of this name, or the first. A partial result cannot be exported.
  void show_table(const Result& result, const std::string& name = {});
  void clear() { show_table({.tables = {{}}}); }
  // Gives each row's bars the colour of that row's series.
  void colour_rows_by(std::function<std::size_t(std::size_t row)> colour) { row_colour_ = std::move(colour); }
  // The same, by the text in one of its columns.
  void colour_rows_by(const std::string& column, std::function<std::size_t(const std::string&)> colour);
  // The tables that are shown from now on hide these rows, as the filter does.
  void hide_rows(std::set<std::size_t> rows) { arrangement_.hidden_rows = std::move(rows); }
  // Puts the rows with the largest values in this column first.
  void sort_by(std::string_view column);
  // Exports the whole table in its own order, whatever the sorting and the filter.
  void export_csv();
  void copy_command();

 Q_SIGNALS:
  // A click or the Enter key has chosen this row of the table.
  void row_activated(std::size_t row);

 protected:
  void resizeEvent(QResizeEvent* event) override;

 private:
  void set_up_view();
  void add_actions();
  void hide_charts(bool are_hidden);
  void arrange_rows();
  void fit_columns();
  void copy_rows();
  [[nodiscard]] bool is_whole() const { return !content_.table.columns.empty() && !is_partial_; }

  Exporter& exporter_;
  JobSlot arranging_;
  Arrangement arrangement_;
  NamedTable content_;
  Paths inputs_;  // An export must not replace them.
  bool is_partial_ = false;
  std::function<std::size_t(std::size_t)> row_colour_;
  TableModel* model_;
  QTableView* view_;
  QAction* all_columns_;
  QList<QWidget*> needs_rows_;
};

}  // namespace quantscope::ui
