#pragma once

#include <deque>

#include "ui/pages/page.h"
#include "ui/pages/tensor/tensor_results.h"
#include "ui/state/services.h"

namespace quantscope::ui {

class TensorChartPanel;
class TensorHeatPanel;

// Shows why the current format hurts the selected tensor.
class TensorPage : public Page {
  Q_OBJECT

 public:
  explicit TensorPage(Services& services);

  [[nodiscard]] TablePanel* main_table() const override;

 Q_SIGNALS:
  void remedy_asked_for();

 protected:
  void refresh() override;

 private:
  void add_heading();
  void list_overlays();
  // Returns the selection's results, reusing recent ones if it can. Throws when the tensor has no values.
  std::shared_ptr<TensorResults> results_for_selection();
  // Starts the other panels. They wait for the main chart, so that it has the cores to itself.
  void start_the_rest();
  void fail_the_rest(const JobFailure& failure);
  void show_largest();
  void show_result();

  Services& services_;
  JobSlot largest_slot_;
  QLabel* name_;
  QLabel* facts_;
  InspectOptions options_;
  QComboBox* overlay_;
  TensorChartPanel* chart_;
  TensorHeatPanel* heat_;
  TablePanel* largest_;
  QTimer patience_;
  std::deque<std::shared_ptr<TensorResults>> recent_;
  std::shared_ptr<TensorResults> results_;
  bool started_ = false;
};

}  // namespace quantscope::ui
