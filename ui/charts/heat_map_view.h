#pragma once

#include <functional>

#include "ui/charts/plot.h"

namespace quantscope::ui {

// Numbers on a grid. Row r and column c of the whole lie at the position (c, r).
struct HeatGrid {
  Count first_row = 0;
  Count first_column = 0;
  // The rows and columns of the whole under one cell.
  Count cell_height = 1;
  Count cell_width = 1;
  Count height = 0;
  Count width = 0;
  std::vector<float> cells;  // NaN has a neutral colour
};

struct HeatMapData {
  enum class Scale : std::uint8_t {
    magnitude,   // large stands out; by the square root, so that small values keep some contrast
    low_is_hot,  // linear
    named,       // a cell is a place among the names
  };

  PlotAxis x;
  PlotAxis y;
  QString unit;  // the colour bar's title
  Scale scale = Scale::magnitude;
  Count rows = 0;
  Count columns = 0;
  HeatGrid overview;
  QStringList names;
  std::vector<std::size_t> name_colours;  // among the theme's series
  std::function<ReadOut(Count row, Count column, const HeatGrid& grid, std::size_t cell)> describe;
  QString placeholder = " ";  // shown when there are no cells
};

class HeatMapView : public Plot {
  Q_OBJECT

 public:
  using Plot::Plot;

  void show_data(HeatMapData data, bool keep_view = false);
  // A finer grid over a part of the whole. The colours then span its cells.
  void show_detail(HeatGrid detail);
  // Rings this position instead of the cell that stands out most.
  void mark(std::optional<QPointF> position);
  [[nodiscard]] std::optional<ReadOut> read_out(QPointF pixel) const override;

 Q_SIGNALS:
  void cell_clicked(quantscope::Count row, quantscope::Count column);
  void resized();

 protected:
  void draw_content(QPainter& painter) override;
  [[nodiscard]] QMarginsF extra_margins() const override;
  [[nodiscard]] Table table() const override;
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
  void fit_colours();
  void draw_image(QPainter& painter, const HeatGrid& grid) const;
  void draw_cells(QPainter& painter, const HeatGrid& grid) const;
  void draw_colour_bar(QPainter& painter) const;
  void draw_names(QPainter& painter) const;

  HeatMapData data_;
  HeatGrid detail_;
  Span colours_;
  std::optional<QPointF> marked_;
  std::optional<std::size_t> hottest_;  // a cell of the finest grid
};

}  // namespace quantscope::ui
