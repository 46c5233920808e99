#pragma once

#include "engine/results/plot_layout.h"
#include "ui/charts/plot.h"
#include "ui/charts/series_painter.h"

namespace quantscope::ui {

// The one widget for lines, dots and bars.
class Chart : public Plot {
  Q_OBJECT

 public:
  using Plot::Plot;

  // A kept view stays zoomed as it was, with the vertical span fitted anew.
  void show_data(XyPlot data, bool keep_view = false);
  void show_figure(const Figure& figure, bool keep_view = false) {
    show_data(adopt<XyPlot>(figure), keep_view);
  }
  [[nodiscard]] const XyPlot& data() const { return data_; }
  [[nodiscard]] std::optional<ReadOut> read_out(QPointF pixel) const override;
  // The box of each series' entry in the legend.
  [[nodiscard]] std::vector<QRectF> legend_boxes() const;

  // Leaves the legend to the chart's group, which then names the hidden series. A saved figure keeps its own.
  void share_legend() { has_own_legend_ = false; }
  void hide_series(const SeriesNames& names);

 Q_SIGNALS:
  // Asks the group to hide or show a series, when the legend is shared.
  void legend_key_pressed(std::size_t entry);
  // Reports the point that is nearest to a click.
  void point_clicked(std::size_t series, double x);

 protected:
  void draw_content(QPainter& painter) override;
  [[nodiscard]] QMarginsF extra_margins() const override;
  [[nodiscard]] Table table() const override;
  [[nodiscard]] decltype(Figure::plot) plot() const override { return data_; }
  [[nodiscard]] SeriesNames hidden_series() const override { return hidden_; }
  [[nodiscard]] bool zooms_vertically() const override { return is_boxed(); }
  void view_moved() override;
  [[nodiscard]] QPointF anchor_at(QPointF pixel) const override;
  void click(QPointF pixel) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  void place(bool keep_view);
  void toggle(std::size_t series);
  [[nodiscard]] bool is_shown(const Series& series) const { return !hidden_.contains(series.name); }
  [[nodiscard]] bool has_second_axis() const { return !data_.second_y.title.empty(); }
  [[nodiscard]] Span y_span(Span x, bool second_axis) const;
  [[nodiscard]] std::optional<double> nearest_x(double pixel_x) const;
  [[nodiscard]] QString x_text(double x) const;

  void draw_rules(QPainter& painter, const Series& series) const;
  void draw_backdrop(QPainter& painter, const Series& series) const;
  void draw_band(QPainter& painter, const Series& series) const;
  void draw_second_axis(QPainter& painter) const;
  void draw_annotation(QPainter& painter, const Annotation& annotation) const;

  XyPlot data_;
  std::vector<Series> placed_;  // as positions on the axes, without the points that they cannot show
  SeriesNames hidden_;
  bool has_own_legend_ = true;
  Span second_span_;
  SeriesPainter painter_;
};

}  // namespace quantscope::ui
