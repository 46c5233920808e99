#pragma once

#include "engine/analyses/adam/adam_state.h"
#include "ui/pages/adam/optimizer_choice.h"
#include "ui/pages/tabbed_page.h"

namespace quantscope::ui {

class ChartGroup;

// What would each codec do to the moments in the open checkpoint?
class StateView : public View {
 public:
  StateView(Services& services, const OptimizerChoice& choice);

  [[nodiscard]] TablePanel& main_table() const override { return *table_; }

 protected:
  void refresh() override;

 private:
  void start();
  void clear(const QString& placeholder);
  void show_pair(std::size_t index);
  void show_selected_pair();

  Services& services_;
  const OptimizerChoice& choice_;
  JobSlot slot_;
  JobSlot picture_slot_;
  NumberControl* epsilon_;
  QLabel* title_;
  ChartGroup* moments_;
  TablePanel* table_;
  std::optional<StateResult> result_;
};

}  // namespace quantscope::ui
