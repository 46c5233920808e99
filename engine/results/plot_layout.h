// Where the parts of a figure go. The window and the SVG files both lay their figures out with this.
#pragma once

#include <span>

#include "engine/results/figure.h"

namespace quantscope {

// The positions that are in sight.
struct PlotView {
  Span x;
  Span y;
  bool operator==(const PlotView&) const = default;
};

// Returns the series as positions on the axes, without the points that the axes cannot show.
std::vector<Series> placed_series(const XyPlot& plot);
// These take placed series. There is no horizontal span when there is nothing to draw.
std::optional<Span> x_span(const XyPlot& plot, const std::vector<Series>& placed);
Span y_span(const XyPlot& plot, const std::vector<const Series*>& shown, Span x, bool of_second_axis);

// Returns the points within the span, and one more on each side so that a line runs to the edge.
std::span<const Point> visible_part(std::span<const Point> points, Span x);
// Keeps the lowest and the highest point of each column of pixels, in order, so that no spike is lost.
std::vector<Point> reduce_to_width(std::span<const Point> points, Span x, double pixels);
// Keeps one visible point for each square of 2 pixels, so that a cloud keeps its shape.
std::vector<Point> thin_out(std::span<const Point> points, const PlotView& view, double width, double height);
// Returns the outline of bars that rise from the floor to these points.
std::vector<Point> bar_outline(std::span<const Point> tops, double width, double floor);

// The view that holds bars up to this length, and the limit unless it is far beyond them.
PlotView bars_view(const StackedBars& bars, double longest);
// Returns the landmarks whose labels have room on an axis of this many pixels.
std::vector<Annotation> landmarks_in_sight(const StackedBars& bars, Span view, double pixels);

// The range of a heat map's colours.
class HeatScale {
 public:
  HeatScale() = default;
  HeatScale(HeatMap::Scale scale, const std::vector<float>& cells);

  [[nodiscard]] Span span() const { return span_; }
  // The cell that stands out, if one does.
  [[nodiscard]] std::optional<std::size_t> hottest() const { return hottest_; }
  // The text beside its ring. The grid is the one whose cells made this scale.
  [[nodiscard]] std::string hottest_label(const HeatGrid& grid) const;
  // How much a value stands out, from 0 to 1.
  [[nodiscard]] double heat_of(double value, bool on_dark) const;
  // How far up the colour bar a value lies, from 0 to 1, and the heat of the bar at such a height.
  [[nodiscard]] double height_of(double value) const;
  [[nodiscard]] double heat_at(double height, bool on_dark) const;

 private:
  bool by_magnitude_ = true;
  Span span_;
  std::optional<std::size_t> hottest_;
};

class TradeOffLayout {
 public:
  static constexpr double kDotRadius = 4;

  // In pixels.
  struct Box {
    Span x;
    Span y;
  };
  struct Label {
    const TradeOff* point;
    std::string text;
    Box box;
    bool needs_line;  // It lies too far from its dot to go without one.
  };

  // The plot must outlive this.
  explicit TradeOffLayout(const TradeOffPlot& plot);

  [[nodiscard]] const PlotView& view() const { return view_; }
  // The groups, then the joining line, then the other lines.
  [[nodiscard]] const std::vector<Series>& legend() const { return legend_; }
  [[nodiscard]] Point position_of(const TradeOff& point) const;
  // Returns the positions of the ends of a point's error bar, within the view. It must have one.
  [[nodiscard]] Span error_bar(const TradeOff& point) const;
  // Gives a label to each of these points for which there is room, the joined ones first.
  [[nodiscard]] std::vector<Label> labels(std::vector<const TradeOff*> points, const Box& area,
                                          const std::function<Point(Point)>& to_pixel,
                                          const TextSize& text) const;

 private:
  const TradeOffPlot* plot_;
  PlotView view_;
  std::vector<Series> legend_;
  double right_ = 0;  // The position of the hollow points that lie far beyond the others.
};

// Shortens the middle of a text until it is no wider than this.
std::string elided(std::string text, double width, const TextSize& size);

}  // namespace quantscope
