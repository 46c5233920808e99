#pragma once

#include "engine/analyses/benchmark/bench_command.h"
#include "ui/state/workspace.h"
#include "ui/widgets/bindings.h"
#include "ui/widgets/settings_column.h"

class QComboBox;
class QLineEdit;
class QSpinBox;

namespace quantscope::ui {

class ChoiceButton;

// The controls that choose what the benchmark times.
class BenchmarkControls : public Settings {
  Q_OBJECT

 public:
  // The controls are bound to these options, which the bindings describe.
  BenchmarkControls(const Workspace& workspace, Bindings& bindings, const BenchmarkOptions& options);

  // Adds `cuda` to the chosen backends.
  void offer_gpu();

 Q_SIGNALS:
  void run_requested();

 private:
  void bind(Bindings& bindings, const BenchmarkOptions& options);
  [[nodiscard]] Words sizes() const;
  void show_relevant();
  void list_formats(const Workspace& workspace);

  ChoiceButton* kernels_;
  ChoiceButton* formats_;
  ChoiceButton* estimators_;
  ChoiceButton* optimizers_;
  ChoiceButton* packings_;
  ChoiceButton* backends_;
  QComboBox* smallest_;
  QComboBox* largest_;
  QLineEdit* threads_;
  QSpinBox* repeats_;
};

}  // namespace quantscope::ui
