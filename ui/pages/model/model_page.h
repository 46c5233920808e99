#pragma once

#include "ui/pages/page.h"

class QComboBox;

namespace quantscope::ui {

class Chart;
class HeatMapView;
class TotalsRow;

// Which tensors does each format hurt?
class ModelPage : public Page {
  Q_OBJECT

 public:
  explicit ModelPage(Services& services);

  [[nodiscard]] TablePanel& main_table() const override { return *table_; }

 Q_SIGNALS:
  // After it has been selected in the workspace.
  void tensor_opened();

 protected:
  void refresh() override;
  void retry() override { services_.model.restart(); }

 private:
  struct View;

  QWidget* make_chart_card();
  QWidget* make_map_card();
  void make_table();
  void show_view(const std::shared_ptr<const View>& view);
  void show_map();
  void open_row(std::size_t row);
  void open(std::size_t tensor, std::optional<std::size_t> format);

  Services& services_;
  JobSlot preparing_;
  std::shared_ptr<const View> view_;
  Banner* warning_;
  QLabel* notes_;
  TotalsRow* totals_;
  QComboBox* metric_;
  Chart* chart_;
  QWidget* map_card_ = nullptr;
  HeatMapView* map_view_;
  QComboBox* rows_;
  TablePanel* table_;
};

}  // namespace quantscope::ui
