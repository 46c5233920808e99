#pragma once

#include "engine/analyses/gradients/ste_options.h"
#include "ui/widgets/bindings.h"
#include "ui/widgets/parts.h"

class QLineEdit;

class QScrollArea;

namespace quantscope::ui {

class FormulaField;

// The user's own estimators, with a row for each.
class FormulaEditor : public Card {
  Q_OBJECT

 public:
  FormulaEditor();

  // Ties the rows to the options. While a row has a mistake, the options get its last good state, or with
  // `refuses_mistakes` an error.
  void bind(Bindings& bindings, const SteOptions& options, bool refuses_mistakes);
  [[nodiscard]] bool is_empty() const { return rows_.empty(); }

 Q_SIGNALS:
  void edited();

 private:
  struct Row {
    QWidget* widget;
    QLineEdit* name;
    FormulaField* input;
    FormulaField* step;
    std::string good_name;  // the last that had no mistake
  };
  using Part = FormulaField* Row::*;

  void add_copy_of(const Estimator& estimator);
  void add_row(const std::string& name, const std::string& input, const std::string& step);
  void remove_row(const QWidget* widget);
  // Finds the first mistake, and shows it or else the meaning of the symbols.
  void check();
  // These return NAME=EXPRESSION for each row that has that formula.
  [[nodiscard]] Words typed(Part part) const;
  [[nodiscard]] Words last_good(Part part) const;
  void set_inputs(const Words& formulas);
  void set_steps(const Words& formulas);

  std::vector<Row> rows_;
  QScrollArea* scroller_;
  QVBoxLayout* row_layout_;
  QLabel* status_;
  std::string mistake_;
};

}  // namespace quantscope::ui
