#pragma once

#include <QTimer>

#include "ui/charts/plot.h"
#include "ui/pages/tensor/tensor_results.h"
#include "ui/state/services.h"
#include "ui/widgets/bindings.h"
#include "ui/widgets/parts.h"

class QTabBar;

namespace quantscope::ui {

class HeatMapView;

// The heat map of a tensor's values or errors. It reads again what a zoom brings into view.
class TensorHeatPanel : public Card {
  Q_OBJECT

 public:
  explicit TensorHeatPanel(Services& services);

  void bind(Bindings& bindings) { bindings.add("map", tabs_, {"values", "errors"}); }
  // Takes the results to show, or null for none. Nothing is computed before start().
  void show_tensor(std::shared_ptr<TensorResults> results);
  void start();
  void zoom_to_value(Count row, Count column);

 Q_SIGNALS:
  void failed(const quantscope::ui::JobFailure& failure);

 private:
  void follow_view();
  void draw(bool keep_view);
  [[nodiscard]] Region visible_region() const;

  JobSlot slot_;
  QTabBar* tabs_;
  HeatMapView* view_;
  QTimer patience_;
  std::shared_ptr<TensorResults> results_;
  std::shared_ptr<const TensorMap> detail_;
  std::optional<PlotView> kept_zoom_;
  bool started_ = false;
  bool drawn_ = false;  // whether the view shows this tensor yet
};

}  // namespace quantscope::ui
