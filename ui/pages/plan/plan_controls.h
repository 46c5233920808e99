#pragma once

#include <QTimer>

#include "engine/analyses/plan/plan_command.h"
#include "ui/state/workspace.h"
#include "ui/widgets/bindings.h"
#include "ui/widgets/settings_column.h"

class QCheckBox;
class QPlainTextEdit;

namespace quantscope::ui {

class NumberControl;
class PathButton;

class PlanControls : public Settings {
  Q_OBJECT
 public:
  // The controls are bound to these options, which the bindings describe.
  PlanControls(const Workspace& workspace, Bindings& bindings, const PlanOptions& options);
  // Chooses the formats of a runtime, unless the user has, so that the plan can be exported for it.
  void aim_at_runtime();
  // Clears the rules and ties, which name the tensors of one model, and the text, which starts a long run.
  void reset_for(const Catalog& catalog);
  void set_size(Count bytes);
  // Sets the budget that applies while the field is empty.
  void show_budget(Count bytes, double bits);

  // Completes options that have been read from the controls with the formats and what the pages share.
  [[nodiscard]] PlanOptions completed(PlanOptions options) const;

 Q_SIGNALS:
  void edited();
  // Emitted while text is still being typed, ahead of the change itself.
  void editing();

 private:
  void show_examples(const Catalog& catalog);
  void bind(Bindings& bindings, const PlanOptions& options);
  void add_calibration(Bindings& bindings, const PlanOptions& options);
  [[nodiscard]] Words ties() const;
  QPlainTextEdit* add_lines(const OptionField& option, const QString& example, int lines);

  const Workspace& workspace_;
  NumberControl* bits_;
  NumberControl* size_;
  QComboBox* runtime_;
  PathButton* calibration_ = nullptr;
  QPlainTextEdit* rules_ = nullptr;
  QPlainTextEdit* ties_ = nullptr;
  QCheckBox* tie_embeddings_ = nullptr;
  QCheckBox* tie_experts_ = nullptr;
  QTimer pause_;
};

}  // namespace quantscope::ui
