// The axes of figures, and the ticks that the window and the SVG files share.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace quantscope {

// A stretch of positions. Positions are linear, so on a logarithmic axis they are the values' logarithms.
struct Span {
  double low = 0;
  double high = 1;

  [[nodiscard]] double length() const { return high - low; }
  [[nodiscard]] bool holds(double position) const { return position >= low && position <= high; }
  bool operator==(const Span&) const = default;
};

struct Tick {
  double position;
  std::string label;
};

// The size of text in pixels, in whichever font will draw it.
struct TextSize {
  std::function<double(const std::string&)> width;
  double height;
};

struct PlotAxis {
  enum class Scale : std::uint8_t { linear, whole, log10, log2 };
  enum class Direction : std::uint8_t { across, down };

  std::string title;
  Scale scale = Scale::linear;
  std::vector<std::string> names;  // Labels for the positions 0, 1, 2 and so on. An empty name has no tick.

  // The position is not finite for a value that the axis cannot show.
  [[nodiscard]] double position_of(double value) const;
  [[nodiscard]] double value_at(double position) const;
  [[nodiscard]] bool is_logarithmic() const { return scale == Scale::log10 || scale == Scale::log2; }
  // Returns round ticks that are far enough apart for their labels, on an axis of this many pixels.
  [[nodiscard]] std::vector<Tick> ticks(Span span, double pixels, Direction direction,
                                        const TextSize& text) const;
};

// Rounds to four digits, with k, M and G for large numbers.
std::string number_text(double value);

}  // namespace quantscope
