#pragma once

#include "engine/analyses/adam/adam_command.h"
#include "ui/pages/adam/optimizer_choice.h"
#include "ui/pages/tabbed_page.h"
#include "ui/state/services.h"
#include "ui/widgets/table_panel.h"

namespace quantscope::ui {

class ChartGroup;

// Shows what each moment codec would do to the optimizer state in the open checkpoint.
class StateView : public View {
 public:
  StateView(Services& services, const OptimizerChoice& choice);
  [[nodiscard]] TablePanel* main_table() const override { return table_; }

 protected:
  void refresh() override;

 private:
  void start();
  void clear(const std::string& placeholder);
  void show_rows();
  void show_moments(const std::vector<Figure>& figures);
  // Draws the moments of the first pair that the test accepts.
  void show_pair(const std::function<bool(const MomentPair&)>& is_wanted);

  Services& services_;
  const OptimizerChoice& choice_;
  JobSlot slot_;
  JobSlot picture_slot_;
  StateOptions options_;
  QLabel* title_;
  ChartGroup* moments_;
  QPushButton* rules_;
  QTabBar* rows_;
  TablePanel* table_;
};

}  // namespace quantscope::ui
