#include "ui/charts/jump_painter.h"

#include "engine/results/jump_layout.h"
#include "ui/charts/series_painter.h"
#include "ui/widgets/theme.h"

namespace quantscope::ui {
namespace {

void draw_stroke(QPainter& painter, const JumpLayout::Stroke& stroke) {
  painter.setPen(QPen(with_alpha(colour_of(*stroke.series), stroke.opacity), stroke.width,
                      stroke.is_dotted ? Qt::DotLine : Qt::SolidLine,
                      stroke.opacity < 1 ? Qt::SquareCap : Qt::FlatCap));
  if (stroke.is_unbroken) {
    QPolygonF corners;
    for (const Point& corner : stroke.polyline()) corners.append({corner.x, corner.y});
    return painter.drawPolyline(corners);
  }
  QList<QLineF> lines;
  for (const auto& [from, to] : stroke.segments) lines.append({from.x, from.y, to.x, to.y});
  painter.drawLines(lines);
}

void draw_jump_mark(QPainter& painter, const JumpLayout::Mark& mark) {
  const QRectF circle(mark.centre.x - mark.radius, mark.centre.y - mark.radius, 2 * mark.radius,
                      2 * mark.radius);
  painter.setPen(Qt::NoPen);
  painter.setBrush(theme().surface);
  painter.drawEllipse(circle);
  const int span = 360 * 16 / static_cast<int>(mark.sectors.size());
  int start = 90 * 16;
  for (const JumpLayout::Sector& sector : mark.sectors) {
    const QColor colour = colour_of(*sector.series);
    painter.setPen(Qt::NoPen);
    painter.setBrush(colour);
    if (sector.is_filled) painter.drawPie(circle, start, span);
    painter.setPen(QPen(colour, 1.5, Qt::SolidLine, Qt::FlatCap));
    painter.drawArc(circle, start, span);
    start += span;
  }
}

}  // namespace

void draw_jumping_lines(QPainter& painter, const QRectF& area, const std::vector<const Series*>& lines,
                        const std::function<QPointF(Point)>& to_pixel) {
  const JumpLayout layout =
      lay_out_jumps(lines, {{area.left(), area.right()}, {area.top(), area.bottom()}}, [&](Point position) {
        const QPointF pixel = to_pixel(position);
        return Point{pixel.x(), pixel.y()};
      });
  painter.save();
  painter.setClipRect(area);
  for (const JumpLayout::Stroke& stroke : layout.strokes) draw_stroke(painter, stroke);
  painter.restore();
  for (const JumpLayout::Mark& mark : layout.marks) draw_jump_mark(painter, mark);
}

}  // namespace quantscope::ui
