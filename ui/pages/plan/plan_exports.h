#pragma once

#include "engine/analyses/export/deployment.h"
#include "engine/analyses/export/model_export.h"
#include "engine/analyses/plan/planner.h"
#include "ui/state/services.h"
#include "ui/widgets/bindings.h"
#include "ui/widgets/settings_column.h"

namespace quantscope::ui {

// The buttons that save a plan, or export the model under it.
class PlanExports : public Settings {
 public:
  explicit PlanExports(Services& services);

  void bind(Bindings& bindings) { bindings.add("dtype", dtype_); }
  // Takes the plan to export. It is null while there is no final plan.
  void offer(std::shared_ptr<const Plan> plan, Paths inputs, const MethodOptions& method = {});

 private:
  QPushButton* add_button(const QString& text, const QString& help, const std::function<void()>& action);
  void export_as(ExportKind kind, bool is_for_runtime = false);

  Services& services_;
  std::shared_ptr<const Plan> plan_;
  Paths inputs_;
  MethodOptions method_;
  QPushButton* for_runtime_;
  QComboBox* dtype_;
  QPushButton* arguments_;
};

}  // namespace quantscope::ui
