#pragma once

#include "engine/analyses/plan/planner.h"
#include "ui/pages/page.h"
#include "ui/pages/plan/plan_controls.h"
#include "ui/state/services.h"

class QGraphicsOpacityEffect;

namespace quantscope::ui {

class HeatMapView;
class PlanExports;
class TradeOffChart;

// Chooses a format for each tensor so that the model fits a budget.
class PlanPage : public Page {
  Q_OBJECT
 public:
  explicit PlanPage(Services& services);

  [[nodiscard]] TablePanel* main_table() const override { return table_; }
  void plan_within(Count bytes) { controls_->set_size(bytes); }
  void prepare_for_start() override;

 Q_SIGNALS:
  void tensor_opened();

 protected:
  void refresh() override;
  void retry() override;

 private:
  struct Request {
    PlanOptions options;
    PlanSettings settings;
  };
  struct View;

  void lay_out();
  void start_measuring(const Request& request);
  void start_planning();
  void show_view(const std::shared_ptr<const View>& view);
  void withdraw(const QString& statement);
  void open(const PlannedTensor& tensor);

  Services& services_;
  PlanOptions options_;
  JobSlot measuring_;
  JobSlot planning_;

  Invocation measured_;  // The options that the measured errors depend on.
  std::optional<Request> request_;
  std::shared_ptr<const ErrorGrid> grid_;
  std::optional<JobFailure> grid_failure_;
  std::shared_ptr<const View> view_;
  PlanControls* controls_ = nullptr;
  PlanExports* exports_;
  TradeOffChart* chart_;
  HeatMapView* map_;
  QWidget* map_card_ = nullptr;
  QGraphicsOpacityEffect* fading_;
  TablePanel* table_;
};

}  // namespace quantscope::ui
