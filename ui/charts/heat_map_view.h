#pragma once

#include <functional>

#include "ui/charts/plot.h"

namespace quantscope::ui {

class HeatMapView : public Plot {
  Q_OBJECT

 public:
  using Plot::Plot;

  void show_data(HeatMap data, bool keep_view = false);
  void show_figure(const Figure& figure, bool keep_view = false) {
    show_data(adopt<HeatMap>(figure), keep_view);
  }
  [[nodiscard]] const HeatMap& data() const { return data_; }
  // A finer grid over a part of the whole. The colours then span its cells.
  void show_detail(HeatGrid detail);
  // Rings this position instead of the cell that stands out most.
  void mark(std::optional<Point> position);
  [[nodiscard]] std::optional<ReadOut> read_out(QPointF pixel) const override;

 Q_SIGNALS:
  void cell_clicked(quantscope::Count row, quantscope::Count column);
  void resized();

 protected:
  void draw_content(QPainter& painter) override;
  [[nodiscard]] QMarginsF extra_margins() const override;
  [[nodiscard]] Table table() const override;
  [[nodiscard]] decltype(Figure::plot) plot() const override;
  void click(QPointF pixel) override;
  void resizeEvent(QResizeEvent* event) override;

 private:
  struct Hit {
    Count row;  // the first under the cell, as is the column
    Count column;
    const HeatGrid* grid;
    std::size_t cell;
  };

  [[nodiscard]] const HeatGrid& finest() const { return detail_.cells.empty() ? data_.overview : detail_; }
  [[nodiscard]] std::optional<Hit> hit(QPointF pixel) const;
  [[nodiscard]] QRectF cell_box(const HeatGrid& grid, std::size_t cell) const;
  [[nodiscard]] double heat_of(double value) const;
  [[nodiscard]] QColor colour_of(float value) const;
  void draw_image(QPainter& painter, const HeatGrid& grid) const;
  void draw_cells(QPainter& painter, const HeatGrid& grid) const;
  void draw_colour_bar(QPainter& painter) const;
  void draw_ring_label(QPainter& painter, const QRectF& ring, const QString& text) const;
  void draw_names(QPainter& painter) const;

  HeatMap data_;
  HeatGrid detail_;
  HeatScale colours_;  // The colour scale of the finest grid.
  std::optional<Point> marked_;
};

}  // namespace quantscope::ui
