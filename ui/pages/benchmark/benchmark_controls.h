#pragma once

#include "engine/analyses/benchmark/benchmark.h"
#include "ui/state/command_line.h"
#include "ui/widgets/bindings.h"
#include "ui/widgets/parts.h"

class QComboBox;
class QLineEdit;
class QSpinBox;

namespace quantscope::ui {

class ChoiceButton;

// What to time.
class BenchmarkControls : public Card {
  Q_OBJECT

 public:
  explicit BenchmarkControls(const Workspace& workspace);

  void bind(Bindings& bindings);
  // Throws when a control is empty or cannot be read.
  [[nodiscard]] BenchmarkOptions options() const;
  // Ticks `cuda`.
  void offer_gpu();

 Q_SIGNALS:
  void run_requested();

 private:
  void add_control(const QString& title, QWidget* control);
  void list_formats(const Workspace& workspace);

  ChoiceButton* kernels_;
  ChoiceButton* formats_;
  ChoiceButton* estimators_;
  ChoiceButton* optimizers_;
  ChoiceButton* backends_;
  QComboBox* smallest_;
  QComboBox* largest_;
  QLineEdit* threads_;
  QSpinBox* repeats_;
};

CommandArguments bench_arguments(const BenchmarkOptions& options);

}  // namespace quantscope::ui
