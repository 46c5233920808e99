#pragma once

#include "engine/analyses/gradients/ste_training.h"
#include "ui/pages/gradients/estimator_choice.h"
#include "ui/pages/run_view.h"

class QTabBar;

namespace quantscope::ui {

class ChartGroup;

// Does the choice of estimator matter in training?
class TrainingView : public RunView {
 public:
  TrainingView(Services& services, const EstimatorChoice& choice);

  [[nodiscard]] TablePanel& main_table() const override { return *table_; }

 protected:
  Request request() override;
  void draw_saved(const SavedRun* run, const CommandArguments& command) override;

 private:
  void show_result();

  Services& services_;
  const EstimatorChoice& choice_;
  NumberControl* steps_;
  NumberControl* seeds_;
  NumberControl* rate_;
  ChartGroup* charts_;
  QTabBar* rows_;
  TablePanel* table_;
  std::optional<TrainingResult> result_;
  CommandArguments command_;
};

}  // namespace quantscope::ui
