#pragma once

#include "ui/charts/chart.h"

namespace quantscope::ui {

// Charts in a grid that, if linked, zoom and pan together along x and share a legend. Those of one column
// line up.
class ChartGroup : public QWidget {
  Q_OBJECT

 public:
  enum class Axes : std::uint8_t { linked, apart };
  struct Member {
    std::string figure;  // The name of the figure that this chart shows.
    QString name;        // The chart's name for assistive tools.
  };

  ChartGroup(Exporter& exporter, const std::vector<Member>& members, int columns, Axes axes = Axes::linked);

  [[nodiscard]] Chart& chart(std::size_t index) const { return *charts_[index]; }
  // Each chart takes the figure of its name in this group. Those with no series give their place to the
  // others.
  void show_figures(const std::vector<Figure>& figures, bool keep_view, const std::string& group = {});
  void show_placeholder(const std::string& text);
  QWidget* make_menu_button();

 Q_SIGNALS:
  void view_changed();

 protected:
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;

 private:
  void arrange(const std::vector<Chart*>& shown);
  void make_room_for_legend();
  void toggle(std::size_t entry);
  [[nodiscard]] std::vector<QRectF> legend_boxes() const;

  std::vector<Chart*> charts_;
  std::vector<std::string> figure_names_;  // One for each chart.
  std::vector<Chart*> shown_;
  std::vector<Series> legend_;
  SeriesNames hidden_;
  int columns_;
  Axes axes_;
  bool is_following_ = false;
};

}  // namespace quantscope::ui
