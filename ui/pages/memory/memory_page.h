#pragma once

#include "engine/analyses/memory/training_memory.h"
#include "ui/pages/adam/optimizer_choice.h"
#include "ui/pages/page.h"

class QTabBar;

namespace quantscope::ui {

class ChoiceButton;
class StackedBars;

// Does training fit the GPU?
class MemoryPage : public Page {
  Q_OBJECT

 public:
  explicit MemoryPage(Services& services);

  [[nodiscard]] TablePanel& main_table() const override { return *table_; }

 protected:
  void refresh() override;

 private:
  QWidget* make_settings();
  void list_weights();
  void start();
  void clear();
  void show_result(const MemoryResult& result, const CommandArguments& command);

  Services& services_;
  JobSlot slot_;
  NumberControl* parameters_ = nullptr;
  QComboBox* gpu_ = nullptr;
  ChoiceButton* weights_;
  std::vector<std::string> listed_;
  QComboBox* gradients_ = nullptr;
  OptimizerChoice* optimizers_;
  QTabBar* projections_;
  StackedBars* bars_;
  TablePanel* table_;
  QLabel* notes_;
};

}  // namespace quantscope::ui
