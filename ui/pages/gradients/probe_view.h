#pragma once

#include "engine/analyses/gradients/ste_probe.h"
#include "ui/pages/gradients/estimator_choice.h"
#include "ui/pages/tabbed_page.h"

class QTabBar;

namespace quantscope::ui {

class Chart;

// How much of the real weights gets no gradient?
class ProbeView : public View {
 public:
  ProbeView(Services& services, const EstimatorChoice& choice);

  [[nodiscard]] TablePanel& main_table() const override { return *table_; }

 protected:
  void refresh() override;

 private:
  void bind_controls();
  void use_upstream_file(const std::string& path);
  void choose_upstream(int index);
  void start();
  void show_result();

  Services& services_;
  const EstimatorChoice& choice_;
  JobSlot slot_;
  QComboBox* scope_;
  NumberControl* step_;
  NumberControl* sigma_;
  QComboBox* upstream_;
  std::string upstream_file_;
  QTabBar* metrics_;
  Chart* chart_;
  QTabBar* rows_;
  TablePanel* table_;
  std::shared_ptr<const ProbeResult> result_;
  CommandArguments command_;
  Paths inputs_;
};

}  // namespace quantscope::ui
