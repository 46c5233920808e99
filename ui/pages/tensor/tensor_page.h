#pragma once

#include <deque>

#include "ui/pages/page.h"
#include "ui/pages/tensor/tensor_results.h"

namespace quantscope::ui {

class TensorChartPanel;
class TensorHeatPanel;

// Why does this format hurt this tensor?
class TensorPage : public Page {
  Q_OBJECT

 public:
  explicit TensorPage(Services& services);

  [[nodiscard]] TablePanel& main_table() const override;

 Q_SIGNALS:
  void remedy_asked_for();

 protected:
  void refresh() override;

 private:
  void add_heading();
  // From the recent ones where it is among them. Throws when the tensor has no values.
  std::shared_ptr<TensorResults> results_for(std::size_t tensor);
  // The main chart has the cores to itself until it is drawn.
  void start_the_rest();
  void show_largest();
  void show_finding();

  Services& services_;
  JobSlot largest_slot_;
  QLabel* name_;
  QLabel* facts_;
  Banner* warning_;
  TensorChartPanel* chart_;
  TensorHeatPanel* heat_;
  TablePanel* largest_;
  QTimer patience_;
  std::deque<std::shared_ptr<TensorResults>> recent_;
  std::shared_ptr<TensorResults> results_;
  bool started_ = false;
};

}  // namespace quantscope::ui
