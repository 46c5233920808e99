#pragma once

#include "engine/analyses/gradients/ste_curves.h"
#include "engine/analyses/tensor/histograms.h"
#include "ui/pages/gradients/estimator_choice.h"
#include "ui/pages/tabbed_page.h"

class QCheckBox;

namespace quantscope::ui {

class ChartGroup;

// The staircase and both gradients. They are cheap enough to be worked out between two frames.
class CurvesView : public View {
 public:
  CurvesView(Services& services, const EstimatorChoice& choice);

  [[nodiscard]] TablePanel& main_table() const override { return *table_; }

 protected:
  void refresh() override;

 private:
  struct Overlay {
    std::optional<double> mean_magnitude;
    std::optional<Interval> asked_for;
    std::optional<Histogram> histogram;
  };

  QCheckBox* add_switch(const QString& title, const QString& help, bool is_on);
  void forget_overlay();
  void count_overlay(Interval range);
  void draw();
  void show_table();
  [[nodiscard]] Interval visible_range() const;

  Services& services_;
  const EstimatorChoice& choice_;
  JobSlot slot_;
  NumberControl* step_;
  NumberControl* upstream_;
  NumberControl* sigma_;
  QCheckBox* smoothed_;
  QCheckBox* numeric_;
  QCheckBox* with_tensor_;
  ChartGroup* charts_;
  TablePanel* table_;
  std::optional<CurveOptions> options_;
  Overlay overlay_;
};

}  // namespace quantscope::ui
