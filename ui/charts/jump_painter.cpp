#include "ui/charts/jump_painter.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "ui/charts/series_painter.h"
#include "ui/widgets/theme.h"

namespace quantscope::ui {
namespace {

constexpr double kStripeWidth = 9;
constexpr double kRoomForMark = 13;

struct JumpMark {
  QColor colour;
  bool filled;
};
using JumpMarks = std::map<std::pair<int, int>, std::vector<JumpMark>>;  // by half pixels

struct JumpingShape {
  QList<QLineF> stretches;  // from left to right
  QList<QLineF> risers;
  std::vector<std::pair<QPointF, bool>> ends;  // with whether each is filled
};

// Neighbours on one straight line become one stretch, which is most of them.
void add_stretch(QList<QLineF>& stretches, QPointF from, QPointF to) {
  if (!stretches.isEmpty() && stretches.last().p2() == from) {
    const QLineF joined(stretches.last().p1(), to);
    const double expected = joined.y1() + joined.dy() * (from.x() - joined.x1()) / joined.dx();
    if (std::abs(expected - from.y()) < 0.02) {
      stretches.last() = joined;
      return;
    }
  }
  stretches.append({from, to});
}

JumpingShape shape_of(const Series& line, const QRectF& area, const std::function<QPointF(Point)>& to_pixel) {
  const auto pixel = [&](std::size_t i) {
    const QPointF at = to_pixel(line.points[i]);
    return QPointF(std::clamp(at.x(), -1e5, 1e5), std::clamp(at.y(), area.top() - 4, area.bottom() + 4));
  };
  JumpingShape shape;
  const std::size_t count = line.points.size();
  for (std::size_t i = 0; i < count; ++i) {
    if (i + 2 < count && line.points[i].x == line.points[i + 2].x) {
      const QPointF owned = pixel(i + 1);
      shape.ends.emplace_back(owned, true);
      for (const std::size_t side : {i, i + 2}) {
        if (line.points[side].y == line.points[i + 1].y) continue;
        shape.ends.emplace_back(pixel(side), false);
        shape.risers.append({pixel(side), owned});
      }
      i += 2;
    }
    if (i + 1 < count) add_stretch(shape.stretches, pixel(i), pixel(i + 1));
  }
  return shape;
}

QList<QLineF> stripes_of(const QList<QLineF>& stretches, const QRectF& area, int turn, int turns) {
  QList<QLineF> parts;
  for (const QLineF& stretch : stretches) {
    const auto at = [&](double x) { return stretch.pointAt((x - stretch.x1()) / stretch.dx()); };
    const double end = std::min(stretch.x2(), area.right());
    for (auto stripe = static_cast<int>(std::max(stretch.x1(), area.left()) / kStripeWidth);
         stripe * kStripeWidth < end; ++stripe) {
      const double left = std::max(stripe * kStripeWidth, stretch.x1());
      const double right = std::min((stripe + 1) * kStripeWidth, end);
      if (stripe % turns == turn && right > left) parts.append({at(left), at(right)});
    }
  }
  return parts;
}

QPolygonF joined_up(const QList<QLineF>& stretches) {
  QPolygonF line;
  for (const QLineF& stretch : stretches) line.append(stretch.p1());
  if (!stretches.isEmpty()) line.append(stretches.last().p2());
  return line;
}

void draw_marks(QPainter& painter, QPointF centre, const std::vector<JumpMark>& marks) {
  const bool is_mixed =
      std::ranges::any_of(marks, [&](const JumpMark& mark) { return mark.filled != marks[0].filled; });
  const double radius = is_mixed ? 5.5 : 3.2;
  const QRectF circle(centre - QPointF(radius, radius), QSizeF(2 * radius, 2 * radius));
  painter.setPen(Qt::NoPen);
  painter.setBrush(theme().surface);
  painter.drawEllipse(circle);
  const int span = 360 * 16 / static_cast<int>(marks.size());
  int start = 90 * 16;
  for (const JumpMark& mark : marks) {
    painter.setPen(Qt::NoPen);
    painter.setBrush(mark.colour);
    if (mark.filled) painter.drawPie(circle, start, span);
    painter.setPen(QPen(mark.colour, 1.5, Qt::SolidLine, Qt::FlatCap));
    painter.drawArc(circle, start, span);
    start += span;
  }
}

}  // namespace

void draw_jumping_lines(QPainter& painter, const QRectF& area, const std::vector<const Series*>& lines,
                        const std::function<QPointF(Point)>& to_pixel) {
  painter.save();
  painter.setClipRect(area);
  JumpMarks marks;
  std::vector<std::pair<QPen, QList<QLineF>>> solid;
  for (const Series* line : lines) {
    JumpingShape shape = shape_of(*line, area, to_pixel);
    const QColor colour = colour_of(*line);
    const bool has_room = static_cast<double>(shape.risers.size()) * kRoomForMark < area.width();
    if (line->is_reference) {
      painter.setPen(
          QPen(with_alpha(colour, line->dashed ? 0.45 : 0.8), 1, line->dashed ? Qt::DotLine : Qt::SolidLine));
      if (shape.risers.isEmpty()) painter.drawPolyline(joined_up(shape.stretches));
      if (!shape.risers.isEmpty()) painter.drawLines(shape.stretches + shape.risers);
      continue;
    }
    painter.setPen(
        QPen(with_alpha(colour, has_room ? 0.55 : 0.35), 1, has_room ? Qt::DotLine : Qt::SolidLine));
    painter.drawLines(shape.risers);
    for (const auto& [at, filled] : shape.ends) {
      if (has_room && area.contains(at))
        marks[{qRound(2 * at.x()), qRound(2 * at.y())}].push_back({colour, filled});
    }
    // A wide pen takes many times as long, and would blot a dense line.
    const bool is_fine = !has_room || static_cast<double>(shape.stretches.size()) > area.width() / 2;
    solid.emplace_back(QPen(colour, is_fine ? 1 : 2, Qt::SolidLine, Qt::FlatCap), std::move(shape.stretches));
  }
  for (const auto& [pen, stretches] : solid) {
    painter.setPen(pen);
    painter.drawLines(stretches);
  }
  // The last is on top already.
  for (std::size_t turn = 0; turn + 1 < solid.size(); ++turn) {
    painter.setPen(solid[turn].first);
    painter.drawLines(
        stripes_of(solid[turn].second, area, static_cast<int>(turn), static_cast<int>(solid.size())));
  }
  painter.restore();
  for (const auto& [at, shared] : marks) draw_marks(painter, QPointF(at.first, at.second) / 2, shared);
}

}  // namespace quantscope::ui
