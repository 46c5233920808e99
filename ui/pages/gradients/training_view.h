#pragma once

#include "ui/pages/gradients/estimator_choice.h"
#include "ui/pages/run_view.h"
#include "ui/widgets/table_panel.h"

class QTabBar;

namespace quantscope::ui {

class ChartGroup;

// Trains a small network with each estimator, and compares the runs.
class TrainingView : public RunView {
 public:
  TrainingView(Services& services, const EstimatorChoice& choice);
  [[nodiscard]] TablePanel& main_table() const override { return *table_; }

 protected:
  Request request() override;
  void draw(bool is_new_run) override;

 private:
  TrainingOptions options_;
  ChartGroup* charts_;
  QTabBar* rows_;
  TablePanel* table_;
};

}  // namespace quantscope::ui
