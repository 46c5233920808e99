#pragma once

#include "ui/state/services.h"
#include "ui/widgets/bindings.h"
#include "ui/widgets/parts.h"

namespace quantscope::ui {

class ChartGroup;
class HeatMapView;

// The charts of a comparison of optimizers: over time, by role, by layer, and the moments of any tensor.
class AdamCharts : public Card {
 public:
  AdamCharts(Exporter& exporter, Bindings& bindings, QWidget* size_choice);

  // Shows the figures of one size. The result may be null.
  void show_result(SharedResult result, const std::string& size);
  void reset_view();

 private:
  void show_tab();
  void show_moments();

  SharedResult result_;
  std::string size_;
  QTabBar* tabs_;
  QComboBox* tensor_;
  ChartGroup* courses_;
  ChartGroup* states_;
  std::array<HeatMapView*, 2> roles_;
  ChartGroup* layers_;
  ChartGroup* moments_;
};

}  // namespace quantscope::ui
