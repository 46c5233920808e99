// What a chart shows. Points are in the data's own units, whatever the scale of the axes.
#pragma once

#include <QPointF>
#include <functional>
#include <optional>

#include "ui/charts/plot_axis.h"

namespace quantscope::ui {

struct Series {
  enum class Kind : std::uint8_t {
    line,
    dotted_line,  // with a dot at each point
    dots,
    bars,
    rules,  // a vertical line at each x
  };

  QString name;
  Kind kind = Kind::line;
  std::optional<std::size_t> colour;  // among the theme's series; without one, that of the text
  std::vector<QPointF> points;        // by rising x
  double bar_width = 1;
  bool dashed = false;
  bool on_second_axis = false;
};

struct Annotation {
  QPointF point;
  QString text;
};

struct ChartData {
  PlotAxis x;
  PlotAxis y;
  PlotAxis second_y;
  std::vector<Series> series;
  std::vector<Annotation> annotations;
  std::optional<Span> x_range;  // by default, that of the points
  bool y_from_zero = false;
  std::function<QString(double x)> describe_x;  // for the read-out and CSV
  QString placeholder = "Nothing to draw.";     // shown when there are no points
};

}  // namespace quantscope::ui
