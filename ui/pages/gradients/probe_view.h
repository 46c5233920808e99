#pragma once

#include "ui/pages/gradients/estimator_choice.h"
#include "ui/pages/tabbed_page.h"
#include "ui/state/services.h"
#include "ui/widgets/table_panel.h"

class QTabBar;

namespace quantscope::ui {

class Chart;

// Shows how many of the source's weights get no gradient.
class ProbeView : public View {
 public:
  ProbeView(Services& services, const EstimatorChoice& choice);
  [[nodiscard]] TablePanel* main_table() const override { return table_; }

 protected:
  void refresh() override;

 private:
  void add_upstream_choice();
  void use_upstream_file(const std::string& path);
  void choose_upstream(int index);
  void start();
  void show_result(const SharedResult& made);

  Services& services_;
  JobSlot slot_;
  ProbeOptions options_;
  QComboBox* scope_;
  QComboBox* upstream_ = nullptr;
  std::string upstream_file_;
  QTabBar* metrics_;
  Chart* chart_;
  QTabBar* rows_;
  TablePanel* table_;
  std::shared_ptr<const TensorSource> probed_;  // The source of the result.
};

}  // namespace quantscope::ui
