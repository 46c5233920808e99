#pragma once

#include "engine/analyses/quality/activations_command.h"
#include "ui/pages/quality/model_run_view.h"
#include "ui/widgets/table_panel.h"

class QComboBox;

namespace quantscope::ui {

class Chart;
class HeatMapView;

// Shows where the inputs of the model's matrices have outliers, and what formats do to them.
class ActivationsView : public ModelRunView {
 public:
  explicit ActivationsView(Services& services);

  [[nodiscard]] TablePanel* main_table() const override { return table_; }

 protected:
  Request request() override;
  double seconds() override { return activations_seconds(asked(), model()); }
  void draw(bool is_new_run) override;

 private:
  void add_settings();
  ActivationsOptions asked();
  void draw_channels();
  void save_importance();

  ActivationsOptions options_;
  HeatMapView* outliers_;
  HeatMapView* channels_;
  QComboBox* role_;
  Chart* errors_;
  TablePanel* table_;
};

}  // namespace quantscope::ui
