#include "engine/results/plot_layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace quantscope {
namespace {

constexpr Span kNoSpan{HUGE_VAL, -HUGE_VAL};

void widen(Span& span, double position) {
  span = {std::min(span.low, position), std::max(span.high, position)};
}

Span padded(Span span, double share) {
  if (span.low > span.high) return {};
  const double margin = span.length() > 0 ? span.length() * share : std::max(std::abs(span.low) * share, 1.0);
  return {span.low - margin, span.high + margin};
}

using Box = TradeOffLayout::Box;

bool overlap(const Box& a, const Box& b) {
  return a.x.low < b.x.high && b.x.low < a.x.high && a.y.low < b.y.high && b.y.low < a.y.high;
}

// The first six places lie right beside the dot. Above and to the left of the best points is usually empty.
Box label_place(std::size_t rank, Point dot, double width, double height, bool prefers_left) {
  constexpr std::array kLines = {0.0, 0.7, -0.7, 1.6, -1.6, 2.6, -2.6, 3.6, -3.6};
  const double lines = kLines[rank / 2];
  const bool is_left = (rank % 2 == 0) == prefers_left;
  const double gap = TradeOffLayout::kDotRadius + 4 + (std::abs(lines) > 1 ? 6 * std::abs(lines) : 0);
  const double left = dot.x + (is_left ? -gap - width : gap);
  const double top = dot.y + (is_left ? -lines : lines) * height - height / 2;
  return {{left, left + width}, {top, top + height}};
}

}  // namespace

std::vector<Series> placed_series(const XyPlot& plot) {
  std::vector<Series> placed = plot.series;
  for (Series& series : placed) {
    const PlotAxis& y = series.on_second_axis ? plot.second_y : plot.y;
    for (std::vector<Point>* points : {&series.points, &series.band_low, &series.band_high}) {
      for (Point& point : *points)
        point = {plot.x.position_of(point.x),
                 series.kind == Series::Kind::rules ? 0 : y.position_of(point.y)};
      std::erase_if(*points, [](const Point& point) { return !std::isfinite(point.x + point.y); });
    }
  }
  return placed;
}

std::optional<Span> x_span(const XyPlot& plot, const std::vector<Series>& placed) {
  if (plot.x_range) return padded(*plot.x_range, 0.015);
  Span span = kNoSpan;
  for (const Series& series : placed) {
    if (series.points.empty() || (series.kind == Series::Kind::rules && !series.rug_row)) continue;
    const double half = series.kind == Series::Kind::bars ? series.bar_width / 2 : 0;
    widen(span, series.points.front().x - half);
    widen(span, series.points.back().x + half);
  }
  return span.low > span.high ? std::nullopt : std::optional(padded(span, 0.025));
}

Span y_span(const XyPlot& plot, const std::vector<const Series*>& shown, Span x, bool of_second_axis) {
  Span span = kNoSpan;
  for (const Series* series : shown) {
    if (!series->has_values() || series->may_overshoot || series->on_second_axis != of_second_axis) continue;
    for (const std::vector<Point>* points : {&series->points, &series->band_low, &series->band_high}) {
      for (const Point& point : visible_part(*points, x)) widen(span, point.y);
    }
  }
  // A share that stays at zero must not get an axis of negative shares.
  if (span == Span{0, 0} && plot.y.scale == PlotAxis::Scale::linear) span.high = 1;
  if (span.low > span.high || !plot.y_from_zero || of_second_axis) return padded(span, 0.08);
  const bool is_logarithmic = plot.y.scale == PlotAxis::Scale::log10;
  if (!is_logarithmic && span.low < 0) return padded({span.low, std::max(span.high, 0.0)}, 0.08);
  // On a logarithmic axis, a count of one still has a bar.
  const double floor = is_logarithmic ? -0.4 : 0;
  return {floor, span.high > floor ? floor + (span.high - floor) * 1.08 : floor + 1};
}

std::span<const Point> visible_part(std::span<const Point> points, Span x) {
  const auto first = std::ranges::lower_bound(points, x.low, {}, &Point::x);
  const auto last = std::ranges::lower_bound(first, points.end(), x.high, {}, &Point::x);
  return {first == points.begin() ? first : first - 1, last == points.end() ? last : last + 1};
}

std::vector<Point> reduce_to_width(std::span<const Point> points, Span x, double pixels) {
  const auto column_of = [&](const Point& point) {
    return std::floor((point.x - x.low) / x.length() * pixels);
  };
  std::vector<Point> kept;
  for (std::size_t next = 0; next < points.size();) {
    std::size_t lowest = next;
    std::size_t highest = next;
    for (const double column = column_of(points[next++]);
         next < points.size() && column_of(points[next]) == column; ++next) {
      if (points[next].y < points[lowest].y) lowest = next;
      if (points[next].y >= points[highest].y) highest = next;
    }
    kept.push_back(points[std::min(lowest, highest)]);
    if (lowest != highest) kept.push_back(points[std::max(lowest, highest)]);
  }
  return kept;
}

std::vector<Point> thin_out(std::span<const Point> points, const PlotView& view, double width,
                            double height) {
  const auto across = static_cast<std::size_t>(width / 2) + 1;
  std::vector<bool> taken(across * (static_cast<std::size_t>(height / 2) + 1));
  std::vector<Point> kept;
  for (const Point& point : points) {
    const double right = (point.x - view.x.low) / view.x.length();
    const double up = (point.y - view.y.low) / view.y.length();
    if (!Span().holds(right) || !Span().holds(up)) continue;
    auto square = taken[static_cast<std::size_t>(up * height / 2) * across +
                        static_cast<std::size_t>(right * width / 2)];
    if (!square) kept.push_back(point);
    square = true;
  }
  return kept;
}

std::vector<Point> bar_outline(std::span<const Point> tops, double width, double floor) {
  std::vector<Point> outline;
  for (const Point& top : tops) {
    const double left = top.x - width / 2;
    const double right = top.x + width / 2;
    if (!outline.empty() && left - outline.back().x < width * 1e-3) {
      outline.pop_back();  // It touches the bar before it.
    } else {
      outline.push_back({left, floor});
    }
    outline.insert(outline.end(), {{left, top.y}, {right, top.y}, {right, floor}});
  }
  return outline;
}

PlotView bars_view(const StackedBars& bars, double longest) {
  if (bars.limit < 4 * longest) longest = std::max(longest, bars.limit.value_or(0));
  return {{0, longest > 0 ? longest * 1.18 : 1}, {-0.5, static_cast<double>(bars.bars.size()) - 0.5}};
}

std::vector<Annotation> landmarks_in_sight(const StackedBars& bars, Span view, double pixels) {
  constexpr double kLabelPixels = 46;
  std::vector<Annotation> shown;
  for (const Annotation& mark : bars.landmarks.value_or(std::vector<Annotation>())) {
    const double before = shown.empty() ? view.low : shown.back().point.x;
    if (view.holds(mark.point.x) && (mark.point.x - before) / view.length() * pixels >= kLabelPixels)
      shown.push_back(mark);
  }
  return shown;
}

HeatScale::HeatScale(HeatMap::Scale scale, const std::vector<float>& cells)
    : by_magnitude_(scale == HeatMap::Scale::magnitude), span_{by_magnitude_ ? 0 : HUGE_VAL, -HUGE_VAL} {
  double mean = 0;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const double value = by_magnitude_ ? std::abs(cells[i]) : cells[i];
    if (!std::isfinite(value)) continue;
    mean += value / static_cast<double>(cells.size());
    if (by_magnitude_ && value > std::max(span_.high, 0.0)) hottest_ = i;
    widen(span_, value);
  }
  if (!std::isfinite(span_.length())) span_ = {};
  // Where all cells are alike, as the errors under one scale are, none should be drawn as if it stood out.
  if (by_magnitude_ && span_.high < 1.3 * mean) hottest_.reset();
  if (by_magnitude_) span_.high = std::max(span_.high, 2.5 * mean);
  // The colours span at least the 6 dB of one bit, so that a small difference does not look dramatic.
  if (!by_magnitude_) span_.low = std::min(span_.low, span_.high - 6);
  if (span_.length() <= 0) span_.high = span_.low + 1;
}

std::string HeatScale::hottest_label(const HeatGrid& grid) const {
  return hottest_ ? "largest: " + number_text(grid.cells[*hottest_]) : "";
}

double HeatScale::height_of(double value) const {
  const double share =
      by_magnitude_ ? std::sqrt(std::abs(value) / span_.high) : (value - span_.low) / span_.length();
  return share > 0 ? std::min(share, 1.0) : 0;
}

double HeatScale::heat_at(double height, bool on_dark) const {
  return by_magnitude_ ? height : 0.9 * (1 - height) + (on_dark ? 0.1 : 0);
}

double HeatScale::heat_of(double value, bool on_dark) const {
  return heat_at(height_of(value), on_dark);
}

TradeOffLayout::TradeOffLayout(const TradeOffPlot& plot) : plot_(&plot), legend_(plot.groups) {
  if (!plot.joined_name.empty()) legend_.push_back({.name = plot.joined_name});
  legend_.insert(legend_.end(), plot.lines.begin(), plot.lines.end());
  for (const TradeOff& point : plot.points) {
    if (!point.is_hollow) right_ = std::max(right_, 1.3 * plot.x.position_of(point.at.x));
  }
  if (right_ <= 0) right_ = HUGE_VAL;
  PlotView tight{kNoSpan, kNoSpan};
  for (const TradeOff& point : plot.points) {
    widen(tight.x, position_of(point).x);
    if (const double y = plot.y.position_of(point.at.y); std::isfinite(y)) widen(tight.y, y);
    if (!point.y_error) continue;
    for (const double end : {point.y_error->low, point.y_error->high}) {
      if (const double y = plot.y.position_of(end); std::isfinite(y)) widen(tight.y, y);
    }
  }
  view_ = {padded(tight.x, 0.09), padded(tight.y, 0.1)};
}

Point TradeOffLayout::position_of(const TradeOff& point) const {
  const double y = plot_->y.position_of(point.at.y);
  // What is too small for a logarithmic axis lies at its foot.
  const double edge = std::lerp(view_.y.low, view_.y.high, point.at.y <= 0 ? 0.02 : 0.98);
  return {std::min(plot_->x.position_of(point.at.x), point.is_hollow ? right_ : HUGE_VAL),
          std::isfinite(y) ? y : edge};
}

Span TradeOffLayout::error_bar(const TradeOff& point) const {
  const auto end_at = [&](double value, double otherwise) {
    const double y = plot_->y.position_of(value);
    return std::isfinite(y) ? y : otherwise;
  };
  return {end_at(point.y_error->low, view_.y.low), end_at(point.y_error->high, view_.y.high)};
}

std::vector<TradeOffLayout::Label> TradeOffLayout::labels(std::vector<const TradeOff*> points,
                                                          const Box& area,
                                                          const std::function<Point(Point)>& to_pixel,
                                                          const TextSize& text) const {
  constexpr std::size_t kNearPlaces = 6;
  constexpr std::size_t kPlaces = 18;
  std::vector<Box> taken;
  const auto take_dot = [&](const TradeOff& point, double radius) {
    const Point at = to_pixel(position_of(point));
    taken.push_back({{at.x - radius, at.x + radius}, {at.y - radius, at.y + radius}});
  };
  for (const TradeOff* point : points) take_dot(*point, kDotRadius + (point->is_featured ? 4 : 1));
  const std::vector<Box> dots = taken;
  for (const Series& line : plot_->lines) {
    for (std::size_t i = 0; !line.dashed && i < line.points.size(); ++i) take_dot({line.points[i]}, 0.5);
  }
  const auto rank = [](const TradeOff* point) {
    return point->is_featured ? -1 : point->is_joined ? 0 : point->is_ringed ? 1 : point->is_hollow ? 2 : 3;
  };
  std::ranges::stable_sort(points, {}, rank);
  std::vector<Label> labels;
  for (const TradeOff* point : points) {
    const bool is_far = position_of(*point).x < plot_->x.position_of(point->at.x);
    const std::string label = elided(point->label + (is_far ? fmt::format(", at {:.0f} →", point->at.x) : ""),
                                     area.x.length() / 3, text);
    const double width = text.width(label);
    const Point dot = to_pixel(position_of(*point));
    for (std::size_t place = 0; place < (rank(point) == 3 ? kNearPlaces : kPlaces); ++place) {
      const Box box = label_place(place, dot, width, text.height - 3, point->is_joined);
      // A label with no line must not be taken for that of another dot.
      const Box around{{box.x.low - 7, box.x.high + 7}, {box.y.low - 2, box.y.high + 2}};
      if (place < kNearPlaces && std::ranges::any_of(
                                     dots,
                                     [&](const Box& other) {
                                       const Point centre{std::midpoint(other.x.low, other.x.high),
                                                          std::midpoint(other.y.low, other.y.high)};
                                       return std::hypot(centre.x - dot.x, centre.y - dot.y) > 1 &&
                                              overlap(around, other);
                                     }))
        continue;
      if (box.x.low < area.x.low || box.x.high > area.x.high || box.y.low < area.y.low ||
          box.y.high > area.y.high ||
          std::ranges::any_of(taken, [&](const Box& other) { return overlap(box, other); }))
        continue;
      taken.push_back({{box.x.low - 8, box.x.high + 8}, {box.y.low - 2, box.y.high + 2}});
      labels.push_back({point, label, box, place >= kNearPlaces});
      break;
    }
  }
  return labels;
}

std::string elided(std::string text, double width, const TextSize& size) {
  const double whole = size.width(text);
  if (whole <= width || whole <= 0) return text;
  auto head = static_cast<std::size_t>(static_cast<double>(text.size()) * std::max(width - size.height, 0.0) /
                                       whole / 2);
  std::size_t tail = text.size() - head;
  const auto is_within_character = [&](std::size_t at) { return (text[at] & 0xC0) == 0x80; };
  while (head > 0 && is_within_character(head)) --head;
  while (is_within_character(tail)) ++tail;
  return text.replace(head, tail - head, "…");
}

}  // namespace quantscope
