#pragma once

#include "engine/analyses/tensor/histograms.h"
#include "ui/pages/gradients/estimator_choice.h"
#include "ui/pages/tabbed_page.h"
#include "ui/state/services.h"
#include "ui/widgets/table_panel.h"

class QCheckBox;

namespace quantscope::ui {

class ChartGroup;

// The staircase and both gradients. They are cheap enough to be worked out between two frames.
class CurvesView : public View {
 public:
  CurvesView(Services& services, const EstimatorChoice& choice);
  [[nodiscard]] TablePanel* main_table() const override { return table_; }

 protected:
  void refresh() override;

 private:
  // The selected tensor's values, which can lie behind the curves.
  struct Overlay {
    std::optional<double> mean_magnitude;
    std::optional<Interval> asked_for;
    std::optional<Series> histogram;
  };

  void lay_out();
  QCheckBox* add_switch(const char* key, const QString& title, const QString& help, bool is_on);
  void forget_overlay();
  void count_overlay(Interval range);
  void draw();

  Services& services_;
  JobSlot slot_;
  CurveOptions options_;
  std::optional<CurveOptions> drawn_;  // The last options that made sense.
  NumberControl* step_ = nullptr;
  NumberControl* sigma_ = nullptr;
  QCheckBox* smoothed_ = nullptr;
  QCheckBox* numeric_ = nullptr;
  QCheckBox* with_tensor_ = nullptr;
  ChartGroup* charts_;
  TablePanel* table_;
  Overlay overlay_;
};

}  // namespace quantscope::ui
