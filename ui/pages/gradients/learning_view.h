#pragma once

#include "engine/analyses/gradients/step_learning.h"
#include "ui/pages/gradients/estimator_choice.h"
#include "ui/pages/tabbed_page.h"

namespace quantscope::ui {

class Chart;

// Does an estimator's gradient lead the step to the least error?
class LearningView : public View {
 public:
  LearningView(Services& services, const EstimatorChoice& choice);

  [[nodiscard]] TablePanel& main_table() const override { return *table_; }

 protected:
  void refresh() override;

 private:
  void start();
  void show_result(const LearningResult& result, const CommandArguments& command);
  void clear(const QString& placeholder);

  Services& services_;
  const EstimatorChoice& choice_;
  JobSlot slot_;
  NumberControl* start_;
  NumberControl* rate_;
  NumberControl* updates_;
  Chart* error_chart_;
  Chart* path_chart_;
  TablePanel* table_;
  std::pair<std::shared_ptr<const TensorSource>, std::optional<std::size_t>> subject_;
};

}  // namespace quantscope::ui
