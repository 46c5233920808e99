#pragma once

#include "engine/analyses/model/analyze_command.h"
#include "ui/pages/page.h"
#include "ui/state/services.h"
#include "ui/widgets/table_panel.h"

class QComboBox;

namespace quantscope::ui {

class Chart;
class HeatMapView;
class TotalsRow;

// Shows the error of every tensor under each format.
class ModelPage : public Page {
  Q_OBJECT

 public:
  explicit ModelPage(Services& services);
  [[nodiscard]] TablePanel* main_table() const override { return table_; }

 Q_SIGNALS:
  // Emitted after the tensor has been selected in the workspace.
  void tensor_opened();
  void quality_asked_for();

 protected:
  void refresh() override;
  void retry() override { services_.model.restart(); }

 private:
  // What the result was made from, for clicks on it.
  struct Measured {
    ModelResult model;
    std::optional<Grouping> grouping;
    bool shows_settings = false;
    std::optional<Finding::Subject> subject;
  };

  QWidget* make_chart_card();
  QWidget* make_map_card();
  void make_table();
  void show_result(Measured measured, const SharedResult& made, const std::vector<Total>& totals);
  void show_chart(bool keep_view);
  void show_map();
  void open_row(std::size_t row);
  void open(std::size_t tensor, std::optional<std::size_t> candidate);

  Services& services_;
  JobSlot preparing_;
  ModelOptions options_;
  Measured measured_;
  TotalsRow* totals_;
  QComboBox* metric_;
  Chart* chart_;
  QWidget* map_card_ = nullptr;
  HeatMapView* map_view_;
  QComboBox* rows_;
  TablePanel* table_;
};

}  // namespace quantscope::ui
