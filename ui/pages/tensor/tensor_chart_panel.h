#pragma once

#include <QTimer>

#include "ui/charts/plot_axis.h"
#include "ui/pages/tensor/tensor_results.h"
#include "ui/state/services.h"
#include "ui/widgets/bindings.h"
#include "ui/widgets/parts.h"

class QCheckBox;
class QTabBar;

namespace quantscope::ui {

class Chart;
class TablePanel;

// The Tensor page's main chart, with a tab for each view, and the table behind it.
class TensorChartPanel : public Card {
  Q_OBJECT

 public:
  explicit TensorChartPanel(Services& services);

  void bind(Bindings& bindings);
  // For the page to place.
  [[nodiscard]] TablePanel& table() const { return *table_; }
  // Null for none.
  void show_tensor(std::shared_ptr<TensorResults> results);
  // After the results have gained something that the chart shows.
  void redraw();

 Q_SIGNALS:
  void drawn();
  void failed(const quantscope::ui::JobFailure& failure);

 private:
  [[nodiscard]] std::string view() const;
  void show_view();
  void follow_zoom();
  void request(std::optional<Interval> range);
  void accept(std::shared_ptr<const ViewResult> result, std::optional<Interval> range);
  void clear(const QString& placeholder);

  Services& services_;
  JobSlot slot_;
  QTabBar* tabs_;
  QCheckBox* log_counts_;
  Chart* chart_;
  QLabel* table_title_;
  TablePanel* table_;
  QTimer patience_;
  std::shared_ptr<TensorResults> results_;
  std::optional<Span> kept_zoom_;
  std::shared_ptr<const ViewResult> shown_;  // null while the chart shows something else
};

}  // namespace quantscope::ui
