#include "engine/results/clipping.h"

#include <algorithm>
#include <cmath>

namespace quantscope {
namespace {

Point point_between(Point from, Point to, double share) {
  return {std::lerp(from.x, to.x, share), std::lerp(from.y, to.y, share)};
}

// Returns the shares of the way between which a coordinate lies within the limits.
Span shares_within(double from, double to, Span limits) {
  if (from == to) return limits.holds(from) ? Span{0, 1} : Span{1, 0};
  const auto [enters, leaves] =
      std::minmax({(limits.low - from) / (to - from), (limits.high - from) / (to - from)});
  return {std::max(enters, 0.0), std::min(leaves, 1.0)};
}

}  // namespace

std::vector<std::vector<Point>> clipped_line(const std::vector<Point>& points,
                                             const TradeOffLayout::Box& box) {
  std::vector<std::vector<Point>> stretches;
  bool continues = false;
  for (std::size_t i = 1; i < points.size(); ++i) {
    const Span across = shares_within(points[i - 1].x, points[i].x, box.x);
    const Span down = shares_within(points[i - 1].y, points[i].y, box.y);
    const Span inside{std::max(across.low, down.low), std::min(across.high, down.high)};
    const bool is_seen = inside.low <= inside.high;
    if (is_seen && !continues) stretches.push_back({point_between(points[i - 1], points[i], inside.low)});
    if (is_seen) stretches.back().push_back(point_between(points[i - 1], points[i], inside.high));
    continues = is_seen && inside.high == 1;
  }
  return stretches;
}

// Sutherland and Hodgman's method cuts at one edge after another.
std::vector<Point> clipped_polygon(std::vector<Point> points, const TradeOffLayout::Box& box) {
  const auto cut = [&](double Point::* coordinate, double edge, double inwards) {
    std::vector<Point> kept;
    for (std::size_t i = 0; i < points.size(); ++i) {
      const Point next = points[(i + 1) % points.size()];
      const double depth = (points[i].*coordinate - edge) * inwards;
      const double next_depth = (next.*coordinate - edge) * inwards;
      if (depth >= 0) kept.push_back(points[i]);
      if (depth * next_depth < 0)
        kept.push_back(point_between(points[i], next, depth / (depth - next_depth)));
    }
    points = std::move(kept);
  };
  cut(&Point::x, box.x.low, 1);
  cut(&Point::x, box.x.high, -1);
  cut(&Point::y, box.y.low, 1);
  cut(&Point::y, box.y.high, -1);
  return points;
}

}  // namespace quantscope
