#pragma once

#include "engine/results/plot_layout.h"
#include "ui/charts/plot.h"

namespace quantscope::ui {

// Named points, of which some are joined. Labels go where there is room, those of the joined points first.
class TradeOffChart : public Plot {
  Q_OBJECT

 public:
  using Plot::Plot;

  void show_data(TradeOffPlot data, bool keep_view = false);
  void show_figure(const Figure& figure, bool keep_view = false) {
    show_data(adopt<TradeOffPlot>(figure), keep_view);
  }
  [[nodiscard]] const TradeOffPlot& data() const { return data_; }
  [[nodiscard]] std::optional<ReadOut> read_out(QPointF pixel) const override;
  [[nodiscard]] QPointF pixel_of(const TradeOff& point) const;

 Q_SIGNALS:
  void point_clicked(std::size_t key);

 protected:
  void draw_content(QPainter& painter) override;
  [[nodiscard]] QMarginsF extra_margins() const override;
  [[nodiscard]] Table table() const override;
  [[nodiscard]] decltype(Figure::plot) plot() const override { return data_; }
  [[nodiscard]] SeriesNames hidden_series() const override { return hidden_; }
  void click(QPointF pixel) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  void toggle(std::size_t entry);
  [[nodiscard]] std::vector<const TradeOff*> visible_points() const;
  [[nodiscard]] const TradeOff* point_near(QPointF pixel) const;
  void draw_line(QPainter& painter, const QPolygonF& pixels, const QPen& pen) const;
  void draw_labels(QPainter& painter, const std::vector<const TradeOff*>& points) const;

  TradeOffPlot data_;
  TradeOffLayout layout_{data_};
  SeriesNames hidden_;
};

}  // namespace quantscope::ui
