#pragma once

#include "ui/charts/chart.h"

namespace quantscope::ui {

// Charts in a grid that zoom and pan together along x. Those of one column line up.
class ChartGroup : public QWidget {
  Q_OBJECT

 public:
  ChartGroup(Exporter& exporter, const QStringList& names, int columns);

  [[nodiscard]] Chart& chart(std::size_t index) const { return *charts_[index]; }
  // Each is saved under the stem and its own name.
  void set_caption(const QString& caption, const QString& file_stem);
  // Those with no series give their place to the others.
  void show_data(std::vector<ChartData> data, bool keep_view);
  void show_placeholder(const QString& text);
  QWidget* make_menu_button();

 Q_SIGNALS:
  void view_changed();

 private:
  void arrange(const std::vector<Chart*>& shown);

  std::vector<Chart*> charts_;
  std::vector<Chart*> shown_;
  int columns_;
  bool is_following_ = false;
};

}  // namespace quantscope::ui
