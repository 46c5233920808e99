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
    // Three points at one x are a jump: the limit from the left, the value there, and the limit from the
    // right.
    jumping_line,
    backdrop,  // faint bars behind the rest, on no axis
  };

  QString name;
  Kind kind = Kind::line;
  std::optional<std::size_t> colour;  // among the theme's series; without one, that of the text
  std::vector<QPointF> points;        // by rising x
  double bar_width = 1;
  double dot_size = 1;  // so that dots which coincide can all be seen
  bool dashed = false;
  bool on_second_axis = false;
  bool is_reference = false;   // of jumping lines: thin, and without marks
  bool may_overshoot = false;  // the axis is not fitted to it
  std::optional<int> rug_row;  // of rules: short ones in a row above the plot
  double rug_mark = 0;         // an x at which a dashed line drops from that row
  // A band around a line, at the x of its points.
  std::vector<QPointF> band_low;
  std::vector<QPointF> band_high;

  // Whether the pointer finds it and the vertical axis is for it.
  [[nodiscard]] bool has_values() const { return kind != Kind::rules && kind != Kind::backdrop; }
};

struct Annotation {
  QPointF point;
  QString text;
  double distance = 28;  // of the text, in pixels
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
