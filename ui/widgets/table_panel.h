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
  struct Content {
    Table table;
    QString file_stem;
    CommandArguments command;  // gives the same table
    std::size_t colour = 0;    // of the bars
    Paths inputs;              // that an export must not replace, besides the source
    bool is_partial = false;   // then it cannot be exported
  };

  // `heading` is a title or a control. The name is for assistive tools.
  TablePanel(Services& services, QWidget* heading, const QString& name);

  void show_table(Content content);
  // Gives each row's bars the colour of that row's series.
  void colour_rows_by(std::function<std::size_t(std::size_t row)> colour) { row_colour_ = std::move(colour); }
  // The same, by the text in one of its columns.
  void colour_rows_by(const std::string& column, std::function<std::size_t(const std::string&)> colour);
  // The whole table in its own order, whatever the sorting and the filter.
  void export_csv();
  void copy_command();
  // None while it is empty or partial.
  [[nodiscard]] std::optional<SavedTable> saved_table() const;

 Q_SIGNALS:
  // A row of the table, by a click or the Enter key.
  void row_activated(std::size_t row);
  void shown();

 protected:
  void resizeEvent(QResizeEvent* event) override;

 private:
  void set_up_view();
  void add_actions();
  void arrange_rows();
  void fit_columns();
  void copy_rows();
  [[nodiscard]] bool is_whole() const { return !content_.table.columns.empty() && !content_.is_partial; }

  Exporter& exporter_;
  JobSlot arranging_;
  Arrangement arrangement_;
  Content content_;
  std::function<std::size_t(std::size_t)> row_colour_;
  TableModel* model_;
  QTableView* view_;
  QAction* all_columns_;
  QList<QWidget*> needs_rows_;
};

}  // namespace quantscope::ui
