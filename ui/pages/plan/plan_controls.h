#pragma once

#include <QTimer>

#include "engine/analyses/plan/plan_settings.h"
#include "ui/state/command_line.h"
#include "ui/widgets/bindings.h"
#include "ui/widgets/settings_column.h"

class QCheckBox;
class QPlainTextEdit;

namespace quantscope::ui {

class NumberControl;

// With neither, it is automatic.
struct PlanBudget {
  std::optional<double> bits;
  std::optional<Count> bytes;
};

class PlanControls : public Settings {
  Q_OBJECT
 public:
  PlanControls();

  void bind(Bindings& bindings, const Workspace& workspace);
  // Rules and ties name the tensors of one model.
  void reset_for(const Catalog& catalog);
  void set_size(Count bytes);
  // What the empty field stands for.
  void show_budget(Count bytes, double bits);

  // These throw when what is typed makes no sense. The second adds the options that say the same.
  [[nodiscard]] PlanBudget budget() const;
  PlanSettings settings(const Workspace& workspace, CommandArguments& options) const;

 Q_SIGNALS:
  void edited();
  // Before that, while text is being typed.
  void editing();

 private:
  [[nodiscard]] Words ties() const;
  QPlainTextEdit* add_lines(const QString& title, const QString& help, const QString& example, int lines);

  NumberControl* bits_;
  NumberControl* size_;
  QComboBox* runtime_;
  QPlainTextEdit* rules_ = nullptr;
  QPlainTextEdit* ties_ = nullptr;
  QCheckBox* tie_embeddings_ = nullptr;
  QCheckBox* tie_experts_ = nullptr;
  QTimer pause_;
};

}  // namespace quantscope::ui
