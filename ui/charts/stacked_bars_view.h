#pragma once

#include "engine/results/plot_layout.h"
#include "ui/charts/plot.h"

namespace quantscope::ui {

// Bars from left to right, each made of the same parts, beside a limit.
class StackedBarsView : public Plot {
  Q_OBJECT

 public:
  using Plot::Plot;

  void show_data(StackedBars data);
  void show_figure(const Figure& figure) { show_data(adopt<StackedBars>(figure)); }
  [[nodiscard]] const StackedBars& data() const { return data_; }
  [[nodiscard]] std::optional<ReadOut> read_out(QPointF pixel) const override;

 Q_SIGNALS:
  void bar_clicked(std::size_t bar);

 protected:
  void draw_content(QPainter& painter) override;
  [[nodiscard]] QMarginsF extra_margins() const override;
  [[nodiscard]] Table table() const override;
  [[nodiscard]] decltype(Figure::plot) plot() const override { return data_; }
  [[nodiscard]] SeriesNames hidden_series() const override { return hidden_; }
  void click(QPointF pixel) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  void place();
  void toggle(std::size_t part);
  void draw_limit(QPainter& painter) const;
  [[nodiscard]] double length_of(std::size_t bar) const;
  [[nodiscard]] QRectF box_of(std::size_t bar, double from, double to) const;

  StackedBars data_;
  SeriesNames hidden_;
};

}  // namespace quantscope::ui
