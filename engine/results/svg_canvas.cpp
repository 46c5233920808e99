#include "engine/results/svg_canvas.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "engine/results/svg.h"

namespace quantscope {
namespace {

constexpr double kWidth = 720;
constexpr double kMargin = 14;
constexpr double kLine = 16;

// Viewers refuse coordinates that are huge or not numbers.
double drawable(double pixel) {
  return std::isnan(pixel) ? 0 : std::clamp(pixel, -1e5, 1e5);
}

std::string point_list(const std::vector<Point>& points) {
  std::string list;
  for (const Point& point : points)
    list += fmt::format("{:.1f},{:.1f} ", drawable(point.x), drawable(point.y));
  return list;
}

std::string paint(const char* what, std::optional<Rgb> colour, double opacity = 1) {
  if (!colour) return fmt::format(R"( {}="none")", what);
  return fmt::format(R"( {}="#{:06x}")", what, *colour) +
         (opacity < 1 ? fmt::format(R"( {}-opacity="{}")", what, opacity) : "");
}

}  // namespace

SvgCanvas::SvgCanvas(const Figure& figure, const std::vector<Series>& legend, Frame frame)
    : frame_(std::move(frame)) {
  body_ =
      fmt::format(R"(<title>{0}</title><text x="{1}" y="24" font-size="14" font-weight="600"{2}>{0}</text>)",
                  escaped_markup(figure.title), kMargin, paint("fill", kText));
  text({kMargin, 40}, elided(figure.caption, kWidth - 2 * kMargin, text_size()), kMuted);
  const double top = draw_legend(legend, 52) + frame_.top + 8;
  // Each named row gets a line of its own, up to a limit.
  const double plot_height = std::clamp(static_cast<double>(frame_.y.names.size()) * kLine, 280.0, 900.0);
  const std::vector<Tick> y_ticks =
      frame_.y.ticks(frame_.view.y, plot_height, PlotAxis::Direction::down, text_size());
  double widest = 0;
  for (const Tick& tick : y_ticks) widest = std::max(widest, text_size().width(tick.label));
  const double left = kMargin + (frame_.y.title.empty() ? 0 : kLine + 4) + std::min(widest, 200.0) + 6;
  area_ = {{left, kWidth - kMargin - 8 - frame_.right}, {top, top + plot_height}};
  height_ = area_.y.high + 2 * kLine + kMargin + 4;
  draw_axes(y_ticks);
}

std::string SvgCanvas::finish() const {
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1:.0f}" viewBox="0 0 {0} {1:.0f}" )"
      R"(font-family="Inter, Helvetica, Arial, sans-serif" font-size="11.5" stroke-linejoin="round">)"
      R"(<clipPath id="area"><rect x="{2:.1f}" y="{3:.1f}" width="{4:.1f}" height="{5:.1f}"/></clipPath>)"
      R"(<rect width="100%" height="100%"{6}/>{7}</svg>)"
      "\n",
      kWidth, height_, area_.x.low, area_.y.low, area_.x.length(), area_.y.length(), paint("fill", kPaper),
      body_);
}

const TextSize& SvgCanvas::text_size() {
  // The viewer picks the font, so this is an estimate for each character. A capital is wider than the rest.
  static const TextSize size{[](const std::string& text) {
                               double width = 0;
                               for (const char byte : text) {
                                 if ((byte & 0xC0) != 0x80) width += byte >= 'A' && byte <= 'Z' ? 8 : 6.4;
                               }
                               return width;
                             },
                             kLine - 1};
  return size;
}

Rgb SvgCanvas::colour_of(const Series& series) {
  return series.colour ? series_rgb(*series.colour, false) : kText;
}

Point SvgCanvas::to_pixel(Point position) const {
  const auto& [x, y] = frame_.view;
  const double up = (position.y - y.low) / y.length();
  return {area_.x.low + (position.x - x.low) / x.length() * area_.x.length(),
          area_.y.low + (frame_.y_downwards ? up : 1 - up) * area_.y.length()};
}

std::vector<Point> SvgCanvas::to_pixels(std::span<const Point> positions) const {
  std::vector<Point> pixels(positions.size());
  for (std::size_t i = 0; i < pixels.size(); ++i) pixels[i] = to_pixel(positions[i]);
  return pixels;
}

void SvgCanvas::text(Point at, const std::string& text, Rgb colour, Anchor anchor) {
  constexpr std::array kAnchors = {"start", "middle", "end"};
  body_ += fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" text-anchor=\"{}\"{}>{}</text>\n", drawable(at.x),
                       drawable(at.y) + 4, kAnchors[static_cast<std::size_t>(anchor)], paint("fill", colour),
                       escaped_markup(text));
}

void SvgCanvas::upright_text(double x, const std::string& text) {
  body_ += fmt::format("<g transform=\"translate({:.1f} {:.1f}) rotate(-90)\">", x,
                       std::midpoint(area_.y.low, area_.y.high));
  this->text({}, text, kMuted, Anchor::middle);
  body_ += "</g>";
}

void SvgCanvas::line(const std::vector<Point>& points, Rgb colour, double width, bool dashed,
                     double opacity) {
  body_ +=
      fmt::format("<polyline points=\"{}\" fill=\"none\"{} stroke-width=\"{}\"{}/>\n", point_list(points),
                  paint("stroke", colour, opacity), width, dashed ? R"( stroke-dasharray="4 3")" : "");
}

void SvgCanvas::polygon(const std::vector<Point>& points, Rgb colour, double opacity) {
  body_ += fmt::format("<polygon points=\"{}\"{}/>\n", point_list(points), paint("fill", colour, opacity));
}

void SvgCanvas::box(Point corner, Point opposite, Rgb colour, double opacity) {
  // Whole pixels and crisp edges leave no seams between the cells of a map, at any zoom.
  const auto [left, right] = std::minmax({std::round(drawable(corner.x)), std::round(drawable(opposite.x))});
  const auto [top, bottom] = std::minmax({std::round(drawable(corner.y)), std::round(drawable(opposite.y))});
  body_ += fmt::format("<path d=\"M{} {}H{}V{}H{}z\" shape-rendering=\"crispEdges\"{}/>", left, top, right,
                       bottom, left, paint("fill", colour, opacity));
}

void SvgCanvas::dot(Point at, double radius, std::optional<Rgb> fill, std::optional<Rgb> edge,
                    double opacity) {
  body_ +=
      fmt::format("<circle cx=\"{:.1f}\" cy=\"{:.1f}\" r=\"{:.1f}\"{}{}/>\n", drawable(at.x), drawable(at.y),
                  drawable(radius), paint("fill", fill, opacity), edge ? paint("stroke", edge) : "");
}

void SvgCanvas::clipped(const std::function<void()>& draw) {
  body_ += "<g clip-path=\"url(#area)\">";
  draw();
  body_ += "</g>\n";
}

double SvgCanvas::draw_legend(const std::vector<Series>& legend, double y) {
  if (legend.size() < 2) return y;
  double x = kMargin;
  for (const Series& series : legend) {
    const std::string name = elided(series.name, kWidth / 2, text_size());
    const double width = text_size().width(name) + 30;
    if (x + width > kWidth) {
      x = kMargin;
      y += kLine;
    }
    const Point at{x + 7, y + 8};
    switch (series.kind) {
      case Series::Kind::dots: dot(at, 3, colour_of(series)); break;
      case Series::Kind::backdrop:
      case Series::Kind::bars:
        box({at.x - 4, at.y - 4}, {at.x + 4, at.y + 4}, colour_of(series), series.has_values() ? 1 : 0.3);
        break;
      case Series::Kind::rules: line({{at.x, at.y - 5}, {at.x, at.y + 5}}, colour_of(series), 1.8); break;
      default: line({{at.x - 7, at.y}, {at.x + 7, at.y}}, colour_of(series), 1.8, series.dashed);
    }
    text({x + 19, at.y}, name, kText);
    x += width;
  }
  return y + kLine;
}

void SvgCanvas::draw_axes(const std::vector<Tick>& y_ticks) {
  const auto& [across, down] = area_;
  for (const Tick& tick : y_ticks) {
    const double y = to_pixel({0, tick.position}).y;
    if (!frame_.y_downwards) line({{across.low, y}, {across.high, y}}, kGrid, 1);
    text({across.low - 6, y}, elided(tick.label, 200, text_size()), kMuted, Anchor::end);
  }
  for (const Tick& tick :
       frame_.x.ticks(frame_.view.x, across.length(), PlotAxis::Direction::across, text_size())) {
    const double x = to_pixel({tick.position, 0}).x;
    line({{x, down.low}, {x, down.high}}, kGrid, 1);
    text({x, down.high + 11}, tick.label, kMuted, Anchor::middle);
  }
  line({{across.low, down.high}, {across.high, down.high}}, kMuted, 0.6);
  text({std::midpoint(across.low, across.high), down.high + 13 + kLine}, frame_.x.title, kMuted,
       Anchor::middle);
  upright_text(kMargin + 6, frame_.y.title);
}

}  // namespace quantscope
