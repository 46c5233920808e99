#pragma once

#include "engine/analyses/memory/memory_command.h"
#include "ui/pages/page.h"
#include "ui/state/services.h"
#include "ui/widgets/table_panel.h"

class QTabBar;

namespace quantscope::ui {

class StackedBarsView;

// Shows how much memory training takes, and whether it fits a GPU.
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

  Services& services_;
  JobSlot slot_;
  MemoryOptions options_;
  ChoiceButton* weights_;
  Words listed_;
  StackedBarsView* bars_;
  TablePanel* table_;
};

}  // namespace quantscope::ui
