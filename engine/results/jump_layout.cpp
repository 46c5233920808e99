#include "engine/results/jump_layout.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace quantscope {
namespace {

using Segments = std::vector<JumpLayout::Segment>;
constexpr double kStripeWidth = 9;
constexpr double kRoomForMark = 13;

struct JumpingShape {
  Segments stretches;  // From left to right.
  Segments risers;
  std::vector<std::pair<Point, bool>> ends;  // With whether each is filled.
};

Point point_on(const JumpLayout::Segment& segment, double x) {
  const auto& [from, to] = segment;
  return {x, from.y + (to.y - from.y) * (x - from.x) / (to.x - from.x)};
}

// Neighbours on one straight line become one stretch, which is most of them.
void add_stretch(Segments& stretches, Point from, Point to) {
  if (!stretches.empty() && stretches.back().to.x == from.x && stretches.back().to.y == from.y &&
      std::abs(point_on({stretches.back().from, to}, from.x).y - from.y) < 0.02) {
    stretches.back().to = to;
    return;
  }
  stretches.push_back({from, to});
}

JumpingShape jumping_shape(const Series& line, Span down, const std::function<Point(Point)>& to_pixel) {
  const auto pixel = [&](std::size_t i) {
    const Point at = to_pixel(line.points[i]);
    return Point{std::clamp(at.x, -1e5, 1e5), std::clamp(at.y, down.low - 4, down.high + 4)};
  };
  JumpingShape shape;
  const std::size_t count = line.points.size();
  for (std::size_t i = 0; i < count; ++i) {
    if (i + 2 < count && line.points[i].x == line.points[i + 2].x) {
      const Point owned = pixel(i + 1);
      shape.ends.emplace_back(owned, true);
      for (const std::size_t side : {i, i + 2}) {
        if (line.points[side].y == line.points[i + 1].y) continue;
        shape.ends.emplace_back(pixel(side), false);
        shape.risers.push_back({pixel(side), owned});
      }
      i += 2;
    }
    if (i + 1 < count) add_stretch(shape.stretches, pixel(i), pixel(i + 1));
  }
  return shape;
}

Segments stripes_of(const Segments& stretches, Span across, std::size_t turn, std::size_t turns) {
  Segments parts;
  for (const JumpLayout::Segment& stretch : stretches) {
    const double end = std::min(stretch.to.x, across.high);
    for (auto stripe = static_cast<int>(std::max(across.low, stretch.from.x) / kStripeWidth);
         stripe * kStripeWidth < end; ++stripe) {
      const double left = std::max(stripe * kStripeWidth, stretch.from.x);
      const double right = std::min((stripe + 1) * kStripeWidth, end);
      if (static_cast<std::size_t>(stripe) % turns == turn && right > left)
        parts.push_back({point_on(stretch, left), point_on(stretch, right)});
    }
  }
  return parts;
}

}  // namespace

std::vector<Point> JumpLayout::Stroke::polyline() const {
  std::vector<Point> corners;
  corners.reserve(segments.size() + 1);
  for (const Segment& segment : segments) corners.push_back(segment.from);
  if (!segments.empty()) corners.push_back(segments.back().to);
  return corners;
}

JumpLayout lay_out_jumps(const std::vector<const Series*>& lines, const TradeOffLayout::Box& area,
                         const std::function<Point(Point)>& to_pixel) {
  JumpLayout layout;
  std::map<std::pair<long, long>, JumpLayout::Mark> marks;  // By half pixels.
  std::vector<JumpLayout::Stroke> solid;
  for (const Series* line : lines) {
    auto [stretches, risers, ends] = jumping_shape(*line, area.y, to_pixel);
    if (line->is_reference) {
      stretches.insert(stretches.end(), risers.begin(), risers.end());
      layout.strokes.push_back(
          {line, std::move(stretches), 1, line->dashed ? 0.45 : 0.8, line->dashed, risers.empty()});
      continue;
    }
    const bool has_room = static_cast<double>(risers.size()) * kRoomForMark < area.x.length();
    layout.strokes.push_back({line, std::move(risers), 1, has_room ? 0.55 : 0.35, has_room});
    for (const auto& [at, is_filled] : ends) {
      if (!has_room || !area.x.holds(at.x) || !area.y.holds(at.y)) continue;
      JumpLayout::Mark& mark = marks[{std::lround(2 * at.x), std::lround(2 * at.y)}];
      mark.sectors.push_back({line, is_filled});
      mark.centre = at;
      mark.radius = std::max(mark.radius, is_filled == mark.sectors[0].is_filled ? 3.2 : 5.5);
    }
    // A wide pen takes many times as long, and would blot a dense line.
    const bool is_fine = !has_room || static_cast<double>(stretches.size()) > area.x.length() / 2;
    solid.push_back({line, std::move(stretches), is_fine ? 1.0 : 2.0});
  }
  layout.strokes.insert(layout.strokes.end(), solid.begin(), solid.end());
  // The last line is on top already.
  for (std::size_t turn = 0; turn + 1 < solid.size(); ++turn) {
    const JumpLayout::Stroke& whole = solid[turn];
    layout.strokes.push_back(
        {whole.series, stripes_of(whole.segments, area.x, turn, solid.size()), whole.width});
  }
  for (auto& [place, mark] : marks) layout.marks.push_back(std::move(mark));
  return layout;
}

}  // namespace quantscope
