#pragma once

#include <QLineEdit>
#include <optional>

#include "engine/formats/formula.h"

namespace quantscope::ui {

// A line for typing a formula. It underlines a mistake, and remembers the last text that had none.
class FormulaField : public QLineEdit {
 public:
  // The formula for the step may be left empty.
  FormulaField(const QString& name, const std::string& formula, bool is_for_step);

  [[nodiscard]] const std::optional<FormulaError>& mistake() const { return mistake_; }
  // It is absent if the field has never held a good formula.
  [[nodiscard]] const std::optional<std::string>& last_good() const { return last_good_; }

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  void check();

  bool is_for_step_;
  std::optional<FormulaError> mistake_;
  std::optional<std::string> last_good_;
};

}  // namespace quantscope::ui
