#pragma once

#include "ui/pages/gradients/estimator_choice.h"
#include "ui/pages/tabbed_page.h"
#include "ui/state/services.h"
#include "ui/widgets/table_panel.h"

namespace quantscope::ui {

class Chart;

// Shows whether an estimator's gradient leads the step size to the least error.
class LearningView : public View {
 public:
  LearningView(Services& services, const EstimatorChoice& choice);
  [[nodiscard]] TablePanel* main_table() const override { return table_; }

 protected:
  void refresh() override;

 private:
  void start();
  void clear(const std::string& placeholder);

  Services& services_;
  JobSlot slot_;
  LearningOptions options_;
  NumberControl* start_ = nullptr;
  Chart* error_chart_;
  Chart* path_chart_;
  TablePanel* table_;
  std::pair<std::shared_ptr<const TensorSource>, std::optional<std::size_t>> subject_;
};

}  // namespace quantscope::ui
