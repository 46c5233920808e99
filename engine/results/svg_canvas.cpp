#include "engine/results/svg_canvas.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "engine/core/text.h"
#include "engine/results/clipping.h"
#include "engine/results/svg.h"

namespace quantscope {
namespace {

constexpr double kFontPixels = 11.5;
constexpr double kMargin = 8;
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

// Breaks a text between its words. The last of three lines takes all that is left, shortened.
std::vector<std::string> wrapped(const std::string& text, double width) {
  std::vector<std::string> lines;
  for (const std::string& word : text.empty() ? std::vector<std::string>() : split(text, ' ')) {
    if (lines.empty() ||
        (lines.size() < 3 && SvgCanvas::text_size().width(lines.back() + word) + 4 > width)) {
      lines.push_back(word);
    } else {
      lines.back().append(" ").append(word);
    }
  }
  for (std::string& line : lines) line = elided(line, width + 8, SvgCanvas::text_size());
  return lines;
}

std::string paint(const char* what, std::optional<Rgb> colour, double opacity = 1) {
  if (!colour) return fmt::format(R"( {}="none")", what);
  return fmt::format(R"( {}="#{:06x}")", what, *colour) +
         (opacity < 1 ? fmt::format(R"( {}-opacity="{}")", what, opacity) : "");
}

}  // namespace

SvgCanvas::SvgCanvas(const Figure& figure, const FigureStyle& style, const std::vector<Series>& legend,
                     Frame frame)
    : style_(style), width_(width_for(style)), frame_(std::move(frame)) {
  frame_.x.title = style.x.label.value_or(frame_.x.title);
  frame_.y.title = style.y.label.value_or(frame_.y.title);
  std::array<std::size_t, 2> counts{};
  for (const Series& series : legend) {
    // What is only there to compare with has no marks.
    if (series.kind != Series::Kind::backdrop && !series.is_reference && (!series.dashed || series.colour))
      looks_.emplace(series.name, counts[series.kind == Series::Kind::bars ? 1 : 0]++);
  }
  body_ = "<title>" + escaped_markup(figure.title) + "</title>";
  double top = kMargin - 4;
  // The title's font is larger and heavier than the rest.
  for (const std::string& line : wrapped(figure.title, (width_ - 2 * kMargin) / 1.1)) {
    top += kLine + 2;
    body_ += fmt::format(R"(<text x="{}" y="{}" font-size="13" font-weight="600"{}>{}</text>)", kMargin,
                         top - 3, paint("fill", kText), escaped_markup(line));
  }
  if (!figure.caption.empty()) {
    top += kLine;
    text({kMargin, top - 7}, elided(figure.caption, width_ - 2 * kMargin, text_size()), kMuted);
  }
  top = draw_legend(legend, top + 2) + frame_.top + 8;
  const double below = (frame_.x.title.empty() ? 1 : 2) * kLine + kMargin;
  const FigureSize& size = kFigureSizes[style.size];
  const double left_over = size.height * width_ / size.width - top - below;
  // In a report, each named row gets a line of its own, up to a limit.
  const double plot_height =
      size.height > 0
          ? std::max(left_over, std::clamp(static_cast<double>(frame_.y.names.size()) * kLine, 110.0, 360.0))
          : std::clamp(static_cast<double>(frame_.y.names.size()) * kLine, 280.0, 900.0);
  std::vector<Tick> y_ticks =
      frame_.y.ticks(frame_.view.y, plot_height, PlotAxis::Direction::down, text_size());
  double widest = 0;
  for (Tick& tick : y_ticks) {
    tick.label = elided(tick.label, std::min(200.0, width_ / 3), text_size());
    widest = std::max(widest, text_size().width(tick.label));
  }
  const double left = kMargin + (frame_.y.title.empty() ? 0 : kLine + 2) + widest + 6;
  area_ = {{left, std::max(width_ - kMargin - 8 - frame_.right, left + 20)}, {top, top + plot_height}};
  height_ = area_.y.high + below;
  draw_axes(y_ticks);
}

double SvgCanvas::width_for(const FigureStyle& style) {
  return kFigureSizes[style.size].width * kFontPixels / style.font_points();
}

std::string SvgCanvas::opening(const FigureStyle& style, double height) {
  const double width = width_for(style);
  const double points = kFigureSizes[style.size].width;
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}pt" height="{1:.1f}pt" viewBox="0 0 {2:.2f} {3:.2f}" )"
      R"(font-family="Inter, Helvetica, Arial, sans-serif" font-size="{4}" stroke-linejoin="round">)"
      R"(<rect width="{2:.2f}" height="{3:.2f}"{5}/>)",
      points, height * points / width, width, height, kFontPixels, paint("fill", kPaper));
}

std::string SvgCanvas::finish() const {
  return opening(style_, height_) + body_ + "</svg>\n";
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
  if (is_cut_off(at)) return;
  body_ += fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" text-anchor=\"{}\"{}>{}</text>\n", drawable(at.x),
                       drawable(at.y) + 4, kAnchors[static_cast<std::size_t>(anchor)], paint("fill", colour),
                       escaped_markup(text));
}

void SvgCanvas::upright_text(double x, const std::string& text) {
  body_ += fmt::format("<g transform=\"translate({:.1f} {:.1f}) rotate(-90)\">", x,
                       std::midpoint(area_.y.low, area_.y.high));
  this->text({}, elided(text, 2 * (height_ - std::midpoint(area_.y.low, area_.y.high)), text_size()), kText,
             Anchor::middle);
  body_ += "</g>";
}

void SvgCanvas::line(const std::vector<Point>& points, Rgb colour, double width, bool dashed,
                     double opacity) {
  for (const std::vector<Point>& stretch :
       is_clipping_ ? clipped_line(points, area_) : std::vector(1, points))
    body_ +=
        fmt::format("<polyline points=\"{}\" fill=\"none\"{} stroke-width=\"{}\"{}/>\n", point_list(stretch),
                    paint("stroke", colour, opacity), width, dashed ? R"( stroke-dasharray="4 3")" : "");
}

void SvgCanvas::polygon(const std::vector<Point>& points, Rgb colour, double opacity) {
  body_ += fmt::format("<polygon points=\"{}\"{}/>\n",
                       point_list(is_clipping_ ? clipped_polygon(points, area_) : points),
                       paint("fill", colour, opacity));
}

bool SvgCanvas::is_cut_off(Point at) const {
  return is_clipping_ && (!area_.x.holds(at.x) || !area_.y.holds(at.y));
}

std::size_t SvgCanvas::look_of(const Series& series) const {
  return looks_.contains(series.name) ? looks_.at(series.name) : 0;
}

void SvgCanvas::mark(std::size_t look, Point at, double radius, Rgb fill, std::optional<Rgb> edge,
                     double opacity) {
  struct Shape {
    int corners;
    double turn;  // In half turns.
    double reach;
    double waist = 1;  // How far every second corner reaches, as a share.
  };
  // A dot, a square, a triangle, a diamond, a triangle on its tip, a star, a cross, and triangles to each
  // side.
  constexpr auto kShapes = std::to_array<Shape>({{0, 0, 1},
                                                 {4, 0.25, 1.25},
                                                 {3, 0, 1.45},
                                                 {4, 0, 1.35},
                                                 {3, 1, 1.45},
                                                 {10, 0, 1.6, 0.45},
                                                 {8, 0.25, 1.7, 0.35},
                                                 {3, 0.5, 1.45},
                                                 {3, 1.5, 1.45}});
  if (look / kShapes.size() % 2 == 1) edge = std::exchange(fill, kPaper);
  const Shape& shape = kShapes[look % kShapes.size()];
  if (shape.corners == 0) return dot(at, radius, fill, edge, opacity);
  if (is_cut_off(at)) return;
  std::vector<Point> corners(static_cast<std::size_t>(shape.corners));
  for (std::size_t i = 0; i < corners.size(); ++i) {
    const double angle = std::numbers::pi * (shape.turn + 2 * static_cast<double>(i) / shape.corners);
    const double reach = radius * shape.reach * (i % 2 == 1 ? shape.waist : 1);
    corners[i] = {at.x + reach * std::sin(angle), at.y - reach * std::cos(angle)};
  }
  body_ += fmt::format("<polygon points=\"{}\"{}{}/>\n", point_list(corners), paint("fill", fill, opacity),
                       edge ? paint("stroke", edge) : "");
}

void SvgCanvas::mark_line(const Series& series, const std::vector<Point>& points) {
  constexpr double kInterval = 64;
  const std::size_t look = look_of(series);
  // Lines that coincide take turns.
  const double first =
      area_.x.low + kInterval * static_cast<double>(look) / static_cast<double>(looks_.size() + 1);
  for (int i = 0; look > 0 && first + i * kInterval < area_.x.high; ++i) {
    const double x = first + i * kInterval;
    const auto after = std::ranges::upper_bound(points, x, {}, &Point::x);
    if (after == points.begin() || after == points.end()) continue;
    const double share = (x - after[-1].x) / (after->x - after[-1].x);
    mark(look, {x, std::lerp(after[-1].y, after->y, share)}, 3, colour_of(series));
  }
}

void SvgCanvas::hatched_box(std::size_t look, Point corner, Point opposite, Rgb colour, double opacity) {
  constexpr double kPitch = 5;
  // Each bit stands for lines in one of the directions.
  constexpr std::array<unsigned, 9> kHatchings = {0, 1, 2, 4, 8, 3, 12, 9, 6};
  constexpr std::array<Point, 4> kNormals = {{{0.7, 0.7}, {0.7, -0.7}, {0, 1}, {1, 0}}};
  box(corner, opposite, colour, opacity);
  const auto extent = [&](double a, double b, Span limits) {
    return is_clipping_ ? Span{std::max(std::min(a, b), limits.low), std::min(std::max(a, b), limits.high)}
                        : Span{std::min(a, b), std::max(a, b)};
  };
  const TradeOffLayout::Box seen{extent(corner.x, opposite.x, area_.x),
                                 extent(corner.y, opposite.y, area_.y)};
  if (const bool has_room = seen.x.length() >= 1 && seen.y.length() >= 1; !has_room) return;
  const Point centre{std::midpoint(seen.x.low, seen.x.high), std::midpoint(seen.y.low, seen.y.high)};
  const double reach = std::min(seen.x.length() + seen.y.length(), 1e4);
  std::string path;
  for (std::size_t direction = 0; direction < kNormals.size(); ++direction) {
    const auto [nx, ny] = kNormals[direction];
    if ((kHatchings[look % kHatchings.size()] >> direction & 1U) == 0) continue;
    // The lines lie on a grid of the whole canvas, so that they run on through neighbouring boxes.
    const double offset = std::fmod((centre.x * nx + centre.y * ny) / (nx * nx + ny * ny), kPitch);
    for (auto step = static_cast<int>(-reach / kPitch); step * kPitch < reach; ++step) {
      const Point on{centre.x + (step * kPitch - offset) * nx, centre.y + (step * kPitch - offset) * ny};
      for (const auto& ends : clipped_line(
               {{on.x - reach * ny, on.y + reach * nx}, {on.x + reach * ny, on.y - reach * nx}}, seen))
        path += fmt::format("M{:.1f} {:.1f}L{:.1f} {:.1f}", ends[0].x, ends[0].y, ends[1].x, ends[1].y);
    }
  }
  if (!path.empty())
    body_ += fmt::format(R"(<path d="{}" fill="none" stroke-width="0.7"{}/>)", path,
                         paint("stroke", is_light(colour) ? kText : kPaper, 0.75));
}

void SvgCanvas::box(Point corner, Point opposite, Rgb colour, double opacity) {
  for (Point* each : {&corner, &opposite}) {
    if (is_clipping_)
      *each = {std::clamp(each->x, area_.x.low, area_.x.high),
               std::clamp(each->y, area_.y.low, area_.y.high)};
  }
  // Whole pixels and crisp edges leave no seams between the cells of a map, at any zoom.
  const auto [left, right] = std::minmax({std::round(drawable(corner.x)), std::round(drawable(opposite.x))});
  const auto [top, bottom] = std::minmax({std::round(drawable(corner.y)), std::round(drawable(opposite.y))});
  if (left == right || top == bottom) return;
  body_ += fmt::format("<path d=\"M{} {}H{}V{}H{}z\" shape-rendering=\"crispEdges\"{}/>", left, top, right,
                       bottom, left, paint("fill", colour, opacity));
}

void SvgCanvas::dot(Point at, double radius, std::optional<Rgb> fill, std::optional<Rgb> edge,
                    double opacity) {
  if (is_cut_off(at)) return;
  body_ +=
      fmt::format("<circle cx=\"{:.1f}\" cy=\"{:.1f}\" r=\"{:.1f}\"{}{}/>\n", drawable(at.x), drawable(at.y),
                  drawable(radius), paint("fill", fill, opacity), edge ? paint("stroke", edge) : "");
}

void SvgCanvas::clipped(const std::function<void()>& draw) {
  is_clipping_ = true;
  draw();
  is_clipping_ = false;
}

double SvgCanvas::draw_legend(const std::vector<Series>& legend, double y) {
  if (legend.size() < 2) return y;
  double x = kMargin;
  for (const Series& series : legend) {
    const std::string name = elided(series.name, width_ - 2 * kMargin - 20, text_size());
    const double width = text_size().width(name) + 26;
    if (x > kMargin && x + width > width_) {
      x = kMargin;
      y += kLine;
    }
    const Point at{x + 7, y + 8};
    switch (series.kind) {
      case Series::Kind::dots: break;
      case Series::Kind::backdrop:
      case Series::Kind::bars:
        hatched_box(look_of(series), {at.x - 6, at.y - 5}, {at.x + 7, at.y + 5}, colour_of(series),
                    series.has_values() ? 1 : 0.3);
        break;
      case Series::Kind::rules: line({{at.x, at.y - 6}, {at.x, at.y + 6}}, colour_of(series), 1.2); break;
      default: line({{at.x - 8, at.y}, {at.x + 8, at.y}}, colour_of(series), 1.8, series.dashed);
    }
    const bool has_dots = series.kind == Series::Kind::dots || series.kind == Series::Kind::dotted_line;
    if (has_dots || (look_of(series) > 0 && series.kind != Series::Kind::bars))
      mark(look_of(series), at, 3, colour_of(series));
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
    text({across.low - 6, y}, tick.label, kMuted, Anchor::end);
  }
  for (const Tick& tick :
       frame_.x.ticks(frame_.view.x, across.length(), PlotAxis::Direction::across, text_size())) {
    const double x = to_pixel({tick.position, 0}).x;
    line({{x, down.low}, {x, down.high}}, kGrid, 1);
    text({x, down.high + 11}, tick.label, kMuted, Anchor::middle);
  }
  line({{across.low, down.high}, {across.high, down.high}}, kMuted, 0.6);
  text({std::midpoint(across.low, across.high), down.high + 11 + kLine}, frame_.x.title, kText,
       Anchor::middle);
  upright_text(kMargin + 6, frame_.y.title);
}

}  // namespace quantscope
