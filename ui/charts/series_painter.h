#pragma once

#include <QPainter>
#include <memory>

#include "engine/results/plot_layout.h"

namespace quantscope::ui {

QColor colour_of(const Series& series);

// Draws series with Qt Charts. No other file includes Qt Charts.
class SeriesPainter {
 public:
  SeriesPainter();
  ~SeriesPainter();

  // The points are finite positions on the axes. Bars stand on the floor.
  void draw(QPainter& painter, const QRectF& area, const Series& series, Span x, Span y, double floor);

 private:
  struct Scene;
  std::unique_ptr<Scene> scene_;
};

}  // namespace quantscope::ui
