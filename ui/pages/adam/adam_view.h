#pragma once

#include "engine/analyses/adam/adam_command.h"
#include "ui/pages/adam/optimizer_choice.h"
#include "ui/pages/run_view.h"
#include "ui/widgets/table_panel.h"

class QTabBar;

namespace quantscope::ui {

class AdamCharts;
class TextTrainingControls;

// The optimizers side by side on a problem.
class AdamView : public RunView {
 public:
  AdamView(Services& services, const OptimizerChoice& choice);
  [[nodiscard]] TablePanel* main_table() const override { return table_; }
  void prepare_for_start() override;

 protected:
  Request request() override;
  void draw(bool is_new_run) override;

 private:
  void add_problem_settings();
  void add_run_settings();
  void use_gradients(const std::string& path);
  [[nodiscard]] const ProblemEntry& problem() const;
  [[nodiscard]] bool starts_from_tensor() const;
  [[nodiscard]] bool fine_tunes() const;
  void show_problem();
  void list_sizes(bool is_new_run);

  const OptimizerChoice& choice_;
  AdamOptions options_;
  QComboBox* problem_ = nullptr;
  QLabel* description_ = nullptr;
  QComboBox* start_ = nullptr;
  QComboBox* network_ = nullptr;
  TextTrainingControls* text_ = nullptr;
  QPushButton* gradients_ = nullptr;
  std::string gradients_file_;
  NumberControl* sizes_ = nullptr;
  NumberControl* steps_ = nullptr;
  NumberControl* seeds_ = nullptr;
  NumberControl* noise_ = nullptr;
  NumberControl* rate_ = nullptr;
  QComboBox* shown_size_;
  bool follows_run_ = false;  // Whether the size on view is the one that is running.
  AdamCharts* charts_;
  QPushButton* rules_;
  QTabBar* rows_;
  TablePanel* table_;
};

}  // namespace quantscope::ui
