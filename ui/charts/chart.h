#pragma once

#include <QSet>

#include "ui/charts/chart_data.h"
#include "ui/charts/plot.h"
#include "ui/charts/series_painter.h"

namespace quantscope::ui {

// The one widget for lines, dots and bars.
class Chart : public Plot {
  Q_OBJECT

 public:
  using Plot::Plot;

  // A kept view stays zoomed as it was, with the vertical span fitted anew.
  void show_data(ChartData data, bool keep_view = false);
  [[nodiscard]] const ChartData& data() const { return data_; }
  [[nodiscard]] std::optional<ReadOut> read_out(QPointF pixel) const override;
  // The box of each series' entry in the legend.
  [[nodiscard]] std::vector<QRectF> legend_boxes() const;

  // Its group then shows the legend, and says what is hidden. A saved figure still has its own.
  void share_legend() { has_own_legend_ = false; }
  void hide_series(const QSet<QString>& names);

 Q_SIGNALS:
  // In the place of hiding a series itself, where the legend is shared.
  void legend_key_pressed(std::size_t entry);
  // The point nearest to a click.
  void point_clicked(std::size_t series, double x);

 protected:
  void draw_content(QPainter& painter) override;
  [[nodiscard]] QMarginsF extra_margins() const override;
  [[nodiscard]] Table table() const override;
  [[nodiscard]] bool zooms_vertically() const override { return is_boxed(); }
  void view_moved() override;
  [[nodiscard]] QPointF anchor_at(QPointF pixel) const override;
  void click(QPointF pixel) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  void place(bool keep_view);
  void toggle(std::size_t series);
  [[nodiscard]] bool is_shown(const Series& series) const { return !hidden_.contains(series.name); }
  [[nodiscard]] bool has_second_axis() const { return !data_.second_y.title.isEmpty(); }
  [[nodiscard]] std::optional<Span> x_span() const;
  [[nodiscard]] Span y_span(Span x, bool second_axis) const;
  [[nodiscard]] std::optional<double> nearest_x(double pixel_x) const;
  [[nodiscard]] QString x_text(double x) const;

  void draw_rules(QPainter& painter, const Series& series) const;
  void draw_backdrop(QPainter& painter, const Series& series) const;
  void draw_band(QPainter& painter, const Series& series) const;
  void draw_second_axis(QPainter& painter) const;
  void draw_annotation(QPainter& painter, const Annotation& annotation) const;

  ChartData data_;
  std::vector<Series> placed_;  // as positions on the axes, without the points that they cannot show
  QSet<QString> hidden_;
  bool has_own_legend_ = true;
  Span second_span_;
  SeriesPainter painter_;
};

}  // namespace quantscope::ui
