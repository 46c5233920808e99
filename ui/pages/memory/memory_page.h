#pragma once

#include "engine/analyses/memory/memory_command.h"
#include "ui/pages/page.h"
#include "ui/state/services.h"
#include "ui/widgets/table_panel.h"

class QTabBar;

namespace quantscope::ui {

class Chart;
class OptimizerChoice;
class ScenarioControls;
class StackedBarsView;

// Shows how much memory training or serving takes, and whether it fits a GPU.
class MemoryPage : public Page {
  Q_OBJECT

 public:
  explicit MemoryPage(Services& services);
  [[nodiscard]] TablePanel* main_table() const override { return table_; }

 Q_SIGNALS:
  // The user wants a plan for weights of at most this many bytes.
  void plan_asked_for(quantscope::Count bytes);

 protected:
  void refresh() override;

 private:
  QWidget* make_settings();
  QWidget* make_charts();
  void show_used_controls();
  void show_result(const SharedResult& made);
  void list_weights();
  void start();
  void clear();

  Services& services_;
  JobSlot slot_;
  MemoryOptions options_;
  ChoiceButton* weights_;
  Words listed_;
  ScenarioControls* scenario_ = nullptr;
  NumberControl* parameters_ = nullptr;
  QComboBox* gradients_ = nullptr;
  OptimizerChoice* optimizers_;
  QTabBar* projections_;
  QTabBar* views_;
  QPushButton* to_plan_;
  Count budget_ = 0;
  StackedBarsView* bars_;
  Chart* by_context_;
  TablePanel* table_;
};

}  // namespace quantscope::ui
