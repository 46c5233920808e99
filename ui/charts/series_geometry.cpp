#include "ui/charts/series_geometry.h"

#include <QRectF>
#include <algorithm>
#include <cmath>

namespace quantscope::ui {
namespace {

auto first_from(std::span<const QPointF> points, double x) {
  return std::partition_point(points.begin(), points.end(),
                              [x](const QPointF& point) { return point.x() < x; });
}

}  // namespace

std::span<const QPointF> visible_part(std::span<const QPointF> points, Span x) {
  const auto first = first_from(points, x.low);
  const auto last = first_from(points, x.high);
  return {first == points.begin() ? first : first - 1, last == points.end() ? last : last + 1};
}

QList<QPointF> reduce_to_width(std::span<const QPointF> points, Span x, double pixels) {
  const auto column_of = [&](const QPointF& point) {
    return std::floor((point.x() - x.low) / x.length() * pixels);
  };
  QList<QPointF> kept;
  for (auto first = points.begin(); first != points.end();) {
    const auto last = std::find_if(first, points.end(), [&, column = column_of(*first)](const QPointF& p) {
      return column_of(p) != column;
    });
    const auto [lowest, highest] =
        std::minmax_element(first, last, [](const QPointF& a, const QPointF& b) { return a.y() < b.y(); });
    kept.append(*std::min(lowest, highest));
    if (lowest != highest) kept.append(*std::max(lowest, highest));
    first = last;
  }
  return kept;
}

QList<QPointF> thin_out(const QList<QPointF>& pixels, QSizeF area) {
  constexpr double kSquare = 2;
  const auto across = static_cast<std::size_t>(area.width() / kSquare) + 1;
  std::vector<bool> taken(across * (static_cast<std::size_t>(area.height() / kSquare) + 1));
  QList<QPointF> kept;
  for (const QPointF& point : pixels) {
    if (!QRectF({0, 0}, area).contains(point)) continue;
    auto square = taken[static_cast<std::size_t>(point.y() / kSquare) * across +
                        static_cast<std::size_t>(point.x() / kSquare)];
    if (!square) kept.append(point);
    square = true;
  }
  return kept;
}

QList<QPointF> bar_outline(std::span<const QPointF> tops, double width, double floor) {
  QList<QPointF> outline;
  for (const QPointF& top : tops) {
    const double left = top.x() - width / 2;
    const double right = top.x() + width / 2;
    const bool touches = !outline.isEmpty() && left - outline.last().x() < width * 1e-3;
    if (touches) {
      outline.removeLast();
    } else {
      outline.append({left, floor});
    }
    outline.append({{left, top.y()}, {right, top.y()}, {right, floor}});
  }
  return outline;
}

const QPointF* nearest_in_x(std::span<const QPointF> points, double x) {
  if (points.empty()) return nullptr;
  const auto after = first_from(points, x);
  const bool before_is_nearer =
      after == points.end() || (after != points.begin() && x - (after - 1)->x() < after->x() - x);
  return &*(before_is_nearer ? after - 1 : after);
}

}  // namespace quantscope::ui
