// One SVG file in the making: its heading, legend and axes, and shapes at positions on those axes.
#pragma once

#include <span>

#include "engine/results/figure_style.h"
#include "engine/results/plot_layout.h"

namespace quantscope {

class SvgCanvas {
 public:
  static constexpr Rgb kText = 0x1B2130;
  static constexpr Rgb kMuted = 0x5F6878;
  static constexpr Rgb kGrid = 0xECEEF2;
  static constexpr Rgb kPaper = 0xFFFFFF;
  enum class Anchor : std::uint8_t { start, middle, end };

  struct Frame {
    PlotAxis x;
    PlotAxis y;
    PlotView view;
    bool y_downwards = false;
    // Pixels to keep free above the plot and to its right.
    double top = 0;
    double right = 0;
  };

  // Draws all but the data. A legend of one series is left out.
  SvgCanvas(const Figure& figure, const FigureStyle& style, const std::vector<Series>& legend, Frame frame);
  std::string finish() const;
  // The width of a figure of this style, in the pixels of a canvas, whose font always has the same size.
  static double width_for(const FigureStyle& style);
  // Returns the start of an SVG file of this height, with its background.
  static std::string opening(const FigureStyle& style, double height);

  // An estimate, since the viewer chooses the font.
  static const TextSize& text_size();
  static Rgb colour_of(const Series& series);
  // Where the data is drawn, in pixels.
  [[nodiscard]] const TradeOffLayout::Box& area() const { return area_; }
  [[nodiscard]] Point to_pixel(Point position) const;
  [[nodiscard]] std::vector<Point> to_pixels(std::span<const Point> positions) const;

  // These take pixels. Text is centred on its y.
  void text(Point at, const std::string& text, Rgb colour, Anchor anchor = Anchor::start);
  void upright_text(double x, const std::string& text);
  void line(const std::vector<Point>& points, Rgb colour, double width, bool dashed = false,
            double opacity = 1);
  void polygon(const std::vector<Point>& points, Rgb colour, double opacity);
  void box(Point corner, Point opposite, Rgb colour, double opacity = 1);
  void dot(Point at, double radius, std::optional<Rgb> fill, std::optional<Rgb> edge = {},
           double opacity = 1);
  // A series' place among those of its kind in the legend gives it a shape or a hatching. The first is a dot,
  // or none.
  [[nodiscard]] std::size_t look_of(const Series& series) const;
  void mark(std::size_t look, Point at, double radius, Rgb fill, std::optional<Rgb> edge = {},
            double opacity = 1);
  // Marks a line at intervals, unless its look is the first.
  void mark_line(const Series& series, const std::vector<Point>& points);
  void hatched_box(std::size_t look, Point corner, Point opposite, Rgb colour, double opacity = 1);
  // What `draw` adds is cut off at the edges of the area.
  void clipped(const std::function<void()>& draw);

 private:
  // Returns the y below it.
  double draw_legend(const std::vector<Series>& legend, double y);
  void draw_axes(const std::vector<Tick>& y_ticks);

  [[nodiscard]] bool is_cut_off(Point at) const;

  FigureStyle style_;
  double width_;
  Frame frame_;
  std::map<std::string, std::size_t> looks_;
  bool is_clipping_ = false;
  TradeOffLayout::Box area_;
  double height_;
  std::string body_;
};

}  // namespace quantscope
