#pragma once

#include "engine/analyses/adam/adam_comparison.h"
#include "ui/pages/adam/optimizer_choice.h"
#include "ui/pages/run_view.h"

class QTabBar;

namespace quantscope::ui {

class ChartGroup;

// The optimizers side by side on a problem.
class AdamView : public RunView {
 public:
  AdamView(Services& services, const OptimizerChoice& choice);

  [[nodiscard]] TablePanel& main_table() const override { return *table_; }

 protected:
  Request request() override;
  void draw_saved(const SavedRun* run, const CommandArguments& command) override;

 private:
  void add_problem_settings();
  void bind_controls();
  void use_gradients(const std::string& path);
  QWidget* make_chart_card();
  [[nodiscard]] const ProblemEntry& problem() const;
  void show_problem();
  AdamOptions options(CommandArguments& command) const;
  void accept(const AdamResult& result, const CommandArguments& command, const Paths& inputs);
  void show_result();

  Services& services_;
  const OptimizerChoice& choice_;
  QComboBox* problem_ = nullptr;
  QLabel* description_ = nullptr;
  QComboBox* start_ = nullptr;
  QPushButton* gradients_ = nullptr;
  std::string gradients_file_;
  NumberControl* sizes_ = nullptr;
  NumberControl* steps_ = nullptr;
  NumberControl* seeds_ = nullptr;
  NumberControl* noise_ = nullptr;
  std::vector<NumberControl*> adam_;
  QTabBar* figures_;
  QComboBox* shown_size_;
  ChartGroup* courses_;
  ChartGroup* moments_;
  QTabBar* rows_;
  TablePanel* table_;
  QLabel* credit_;
  std::optional<AdamResult> result_;
  CommandArguments command_;
  Paths inputs_;
};

}  // namespace quantscope::ui
