#pragma once

#include "engine/analyses/gradients/train_command.h"
#include "ui/pages/gradients/estimator_choice.h"
#include "ui/pages/run_view.h"
#include "ui/widgets/table_panel.h"

class QTabBar;

namespace quantscope::ui {

class ChartGroup;
class TextTrainingControls;

// Trains a network with each estimator, and compares the runs.
class TrainingView : public RunView {
 public:
  TrainingView(Services& services, const EstimatorChoice& choice);
  [[nodiscard]] TablePanel* main_table() const override { return table_; }

 protected:
  Request request() override;
  void draw(bool is_new_run) override;

 private:
  QWidget* make_charts();
  void add_settings();
  void show_task();

  TrainingOptions options_;
  QComboBox* task_ = nullptr;
  TextTrainingControls* text_ = nullptr;
  NumberControl* steps_ = nullptr;
  NumberControl* rate_ = nullptr;
  QTabBar* views_;
  std::vector<ChartGroup*> charts_;  // one for each view
  QTabBar* rows_;
  TablePanel* table_;
};

}  // namespace quantscope::ui
