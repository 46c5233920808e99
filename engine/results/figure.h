// Figures as data. The window draws them with Qt, and svg.h draws them without it. The functions in them give
// the text under the pointer. They are not stored, and may be empty.
#pragma once

#include <optional>
#include <variant>

#include "engine/core/count.h"
#include "engine/results/axis.h"
#include "engine/results/palette.h"

namespace quantscope {

// A point in the data's own units, whatever the scale of the axes.
struct Point {
  double x = 0;
  double y = 0;
};

// What the window says about the thing under the pointer.
struct Details {
  struct Line {
    std::string name;
    std::string value;
  };
  std::string title;
  std::vector<Line> lines;
};

struct Series {
  enum class Kind : std::uint8_t {
    line,
    dotted_line,  // A line with a dot at each point.
    dots,
    bars,
    rules,         // A vertical line at each x.
    jumping_line,  // Three points at one x are a jump: the left limit, the value there, and the right limit.
    backdrop,      // Faint bars behind the other series, on no axis.
  };

  std::string name;
  Kind kind = Kind::line;
  std::optional<std::size_t>
      colour;                 // A place in the palette. Without one, the series has the text's colour.
  std::vector<Point> points;  // By rising x.
  double bar_width = 1;
  double dot_size = 1;  // Dots of different sizes can all be seen where they coincide.
  bool dashed = false;
  bool on_second_axis = false;
  bool is_reference = false;   // A jumping line that is drawn thin, and without marks.
  bool may_overshoot = false;  // The vertical axis is not fitted to it.
  std::optional<int> rug_row;  // Rules that are drawn short, in this row above the plot.
  double rug_mark = 0;         // The x at which a dashed line drops from that row.
  // The edges of a band around a line, with a point for each of the line's.
  std::vector<Point> band_low;
  std::vector<Point> band_high;

  // Whether it is measured on a vertical axis.
  [[nodiscard]] bool has_values() const { return kind != Kind::rules && kind != Kind::backdrop; }
};

struct Annotation {
  Point point;
  std::string text;
  double distance = 28;  // From the point to the text, in pixels.
};

// Lines, dots and bars over one horizontal axis.
struct XyPlot {
  PlotAxis x;
  PlotAxis y;
  PlotAxis second_y;  // It is shown when it has a title.
  std::vector<Series> series;
  std::vector<Annotation> annotations;
  std::optional<Span> x_range;  // By default, that of the points.
  bool y_from_zero = false;
  std::function<std::string(double x)> describe_x;
  std::vector<std::size_t> tensors;              // Where x counts tensors, their places in the catalog.
  std::string placeholder = "Nothing to draw.";  // Shown when there are no points.
};

// Numbers on a grid, each of which may stand for several rows and columns of a larger whole.
struct HeatGrid {
  Count first_row = 0;
  Count first_column = 0;
  // The rows and columns of the whole that lie under one cell.
  Count cell_height = 1;
  Count cell_width = 1;
  Count height = 0;
  Count width = 0;
  std::vector<float> cells;  // Row by row. NaN is drawn in a neutral colour.
};

// Row r and column c lie at the position (c, r).
struct HeatMap {
  enum class Scale : std::uint8_t {
    magnitude,   // Large stands out. Colours follow the square root, so that small values keep some contrast.
    low_is_hot,  // Low stands out, on a linear scale.
    named,       // A cell is a place among the names.
  };

  PlotAxis x;
  PlotAxis y;
  std::string unit;  // The colour bar's title.
  Scale scale = Scale::magnitude;
  Count rows = 0;
  Count columns = 0;
  HeatGrid overview;
  std::vector<std::string> names;
  std::vector<std::size_t> name_colours;
  std::function<Details(Count row, Count column, const HeatGrid& grid, std::size_t cell)> describe;
  std::vector<std::optional<std::size_t>> tensors;  // Where cells are tensors, their places in the catalog.
  std::string placeholder = " ";                    // Shown when there are no cells.
};

// Horizontal bars that are each made of the same parts.
struct StackedBars {
  std::vector<std::string> bars;
  std::vector<Series> parts;  // Each has a point for each bar, whose y is the part's length.
  std::string title;
  std::string unit;
  double bytes_per_unit = 0;    // Zero where the lengths are not sizes in bytes.
  std::optional<double> limit;  // A length at which a line crosses the bars.
  std::string limit_name;
  // Other lengths to compare with, as x and a short text. They are drawn faintly.
  std::optional<std::vector<Annotation>> landmarks;
  std::string placeholder = " ";  // Shown when there are no bars.

  [[nodiscard]] std::string length_text(double length) const;
};

struct TradeOff {
  Point at;  // An infinite y is drawn at the top.
  std::string label;
  std::size_t group = 0;
  bool is_joined = false;
  bool is_hollow = false;
  bool is_faint = false;
  bool is_ringed = false;
  bool is_featured = false;     // It is larger, and lies above the others.
  std::optional<Span> y_error;  // The ends of an error bar, in the data's units.
  std::vector<Details::Line> details;
  std::size_t key = 0;  // Tells the page which point was clicked.
};

// Labelled points, of which the best are joined by a line.
struct TradeOffPlot {
  PlotAxis x;
  PlotAxis y;
  std::vector<Series> groups;    // Their names and colours.
  std::vector<TradeOff> points;  // By rising x.
  std::vector<Series> lines;     // The axes are not fitted to these.
  std::string joined_name;
  std::string placeholder = " ";  // Shown when there are no points.
};

// A text whose pieces are shaded by a number each.
struct ShadedText {
  std::vector<std::string> pieces;
  std::vector<float> values;  // One for each piece. NaN is not shaded.
  std::string unit;
  double darkest = 1;  // The value from which the shade is at its strongest.

  // Returns the opacity of a piece's shade. It follows the square root, so that small values still show.
  [[nodiscard]] double opacity(std::size_t piece) const;
  // Explains the shades in a sentence.
  [[nodiscard]] std::string key() const;
};

struct Figure {
  std::string name;  // A page finds the figure by it, and it is the stem of a saved file.
  std::string title;
  std::string caption;  // Says what data and settings the figure is of.
  std::variant<XyPlot, HeatMap, StackedBars, TradeOffPlot, ShadedText> plot;
  // Where a result has a set of figures for each of several cases, this one's case and what was found in it.
  std::string group;
  std::string finding;

  // False when only a placeholder would be drawn.
  [[nodiscard]] bool has_data() const;
};

}  // namespace quantscope
