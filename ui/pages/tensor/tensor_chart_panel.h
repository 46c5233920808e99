#pragma once

#include <QTimer>

#include "engine/results/plot_layout.h"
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

  void bind(Bindings& bindings, const OptionField& view_field);
  // Returns the table's panel, which the page adds to its own layout.
  [[nodiscard]] TablePanel& table() const { return *table_; }
  // Returns the result of the view that is shown, or null.
  [[nodiscard]] const SharedResult& shown() const { return shown_; }
  // Shows these results. Null clears the chart.
  void show_tensor(std::shared_ptr<TensorResults> results);
  // Call this when the results have gained something that the chart shows.
  void redraw();

 Q_SIGNALS:
  void drawn();
  void failed(const quantscope::ui::JobFailure& failure);

 private:
  [[nodiscard]] std::string view() const;
  void show_view();
  void follow_zoom();
  void request(std::optional<Span> range);
  void accept(SharedResult result, std::optional<Span> range);
  void clear(const std::string& placeholder);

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
  SharedResult shown_;  // null while the chart shows something else
};

}  // namespace quantscope::ui
