// How the user wants a saved figure to look.
#pragma once

#include <array>
#include <map>
#include <set>

#include "engine/results/figure.h"

namespace quantscope {

struct FigureSize {
  const char* name;  // As a workspace stores it.
  const char* title;
  // In points, of which an inch has 72. A figure grows taller if its legend or its named rows need the room.
  double width;
  double height;
  double font;
};

// The first is that of a report's figures, and follows their content in height.
inline constexpr std::array kFigureSizes = {FigureSize{"report", "Report, 7.5 in", 540, 0, 8.625},
                                            FigureSize{"one-column", "One column, 3.25 in", 234, 180, 7},
                                            FigureSize{"two-columns", "Two columns, 6.75 in", 486, 216, 8},
                                            FigureSize{"slide", "Slide, 16:9", 960, 540, 18}};

// What is empty stays as the figure has it.
struct AxisStyle {
  std::optional<std::string> label;
  // In the data's units.
  std::optional<double> from;
  std::optional<double> to;
  std::optional<bool> is_logarithmic;

  // Puts these ends in the place of the natural ones, unless the axis cannot show them.
  [[nodiscard]] Span span(const PlotAxis& axis, Span natural) const;
  bool operator==(const AxisStyle&) const = default;
};

struct FigureStyle {
  static constexpr Span kFontRange{5, 36};

  std::size_t size = 0;        // A place in kFigureSizes.
  std::optional<double> font;  // In points.
  std::optional<std::string> title;
  bool has_caption = true;
  AxisStyle x;
  AxisStyle y;
  std::set<std::string> hidden;  // The names of series.

  [[nodiscard]] double font_points() const { return font.value_or(kFigureSizes[size].font); }
  bool operator==(const FigureStyle&) const = default;
};

// A style belongs to a figure's name, group and caption, so that a title or a range never lands on other
// data.
using FigureKey = std::array<std::string, 3>;
using FigureStyles = std::map<FigureKey, FigureStyle>;
FigureKey key_of(const Figure& figure);

// What a style can change about one axis of a figure.
struct AxisChoices {
  PlotAxis axis;
  bool has_range = false;
  bool has_scale = false;
};
// Returns the horizontal and the vertical axis, or nothing for a figure without axes.
std::vector<AxisChoices> axis_choices(const Figure& figure);
// Returns the names of the series that can be hidden, each once.
std::vector<std::string> series_names(const Figure& figure);

// Applies the title, the caption, the scales and the hidden series. Labels and ranges are left to the
// drawing, but a trade-off's dots beyond the range go, so that the other axis fits the rest.
Figure restyled(Figure figure, const FigureStyle& style);

}  // namespace quantscope
