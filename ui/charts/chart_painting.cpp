// A chart's series, legend, second axis and annotations.
#include <algorithm>
#include <cmath>

#include "ui/charts/chart.h"
#include "ui/charts/jump_painter.h"
#include "ui/charts/series_geometry.h"
#include "ui/widgets/theme.h"

namespace quantscope::ui {
namespace {

constexpr double kSwatchWidth = 20;

void draw_swatch(QPainter& painter, const Series& series, QPointF centre, const QColor& colour) {
  painter.setPen(QPen(colour, 1.8, series.dashed ? Qt::DotLine : Qt::SolidLine, Qt::FlatCap));
  painter.setBrush(colour);
  switch (series.kind) {
    case Series::Kind::dots: painter.drawEllipse(centre, 3, 3); break;
    case Series::Kind::bars: painter.drawRect(QRectF(centre - QPointF(3.5, 3.5), QSizeF(7, 7))); break;
    case Series::Kind::backdrop:
      painter.fillRect(QRectF(centre - QPointF(4, 4), QSizeF(8, 8)),
                       with_alpha(colour, 0.3 * colour.alphaF()));
      break;
    case Series::Kind::rules: painter.drawLine(centre - QPointF(0, 5), centre + QPointF(0, 5)); break;
    default: painter.drawLine(centre - QPointF(7, 0), centre + QPointF(7, 0));
  }
}

}  // namespace

std::vector<QRectF> Chart::legend_boxes() const {
  std::vector<QRectF> boxes;
  if (placed_.size() < 2) return boxes;
  const QFontMetricsF metrics(small_font());
  QPointF corner(2, 1);
  for (const Series& series : placed_) {
    const QSizeF size(kSwatchWidth + metrics.horizontalAdvance(series.name) + 10, metrics.height() + 3);
    if (corner.x() + size.width() > width() && corner.x() > 2) corner = {2, corner.y() + size.height()};
    boxes.emplace_back(corner, size);
    corner.rx() += size.width();
  }
  return boxes;
}

QMarginsF Chart::extra_margins() const {
  const std::vector<QRectF> boxes = legend_boxes();
  const QFontMetricsF metrics(small_font());
  return {0, boxes.empty() ? 0 : boxes.back().bottom(),
          has_second_axis() ? metrics.horizontalAdvance("00.00") + metrics.height() : 0, 0};
}

void Chart::draw_content(QPainter& painter) {
  for (const Series& series : placed_) {
    if (is_shown(series) && series.kind == Series::Kind::backdrop) draw_backdrop(painter, series);
    if (is_shown(series)) draw_band(painter, series);
  }
  std::vector<const Series*> jumping;
  for (const Series& series : placed_) {
    if (!is_shown(series) || series.kind == Series::Kind::backdrop) continue;
    if (series.kind == Series::Kind::rules) {
      draw_rules(painter, series);
    } else if (series.kind == Series::Kind::jumping_line) {
      jumping.push_back(&series);
    } else {
      const Span y = series.on_second_axis ? second_span_ : view().y;
      painter_.draw(painter, area(), series, view().x, y,
                    data_.y.scale == PlotAxis::Scale::linear ? std::max(y.low, 0.0) : y.low);
    }
  }
  draw_jumping_lines(painter, area(), jumping, [this](QPointF position) { return to_pixel(position); });
  if (has_second_axis()) draw_second_axis(painter);
  for (const Annotation& annotation : data_.annotations) draw_annotation(painter, annotation);
  draw_legend(painter);
}

// Lines too close to tell apart would hide the data, so they shrink to a rug.
void Chart::draw_rules(QPainter& painter, const Series& series) const {
  const QRectF box = area();
  std::vector<double> columns;
  for (const QPointF& point : series.points) {
    if (view().x.holds(point.x())) columns.push_back(to_pixel(point).x());
  }
  if (columns.empty()) return;
  const bool is_dense = (columns.back() - columns.front()) < 5 * static_cast<double>(columns.size() - 1);
  painter.setPen(QPen(with_alpha(colour_of(series), is_dense ? 0.6 : 0.4), is_dense ? 0.7 : 1));
  for (const double x : columns) {
    const double sharp = is_dense ? x : std::floor(x) + 0.5;
    painter.drawLine(QPointF(sharp, is_dense ? box.bottom() - 9 : box.top()), QPointF(sharp, box.bottom()));
  }
}

void Chart::draw_backdrop(QPainter& painter, const Series& series) const {
  const QRectF box = area();
  double tallest = 0;
  for (const QPointF& top : visible_part(series.points, view().x)) tallest = std::max(tallest, top.y());
  for (const QPointF& top : visible_part(series.points, view().x)) {
    if (top.y() <= 0) continue;
    const auto edge = [&](double side) {
      return std::round(to_pixel({top.x() + side * series.bar_width / 2, 0}).x());
    };
    const double height = std::max(std::round(0.92 * box.height() * top.y() / tallest), 1.0);
    painter.fillRect(QRectF(QPointF(edge(-1), box.bottom() - height), QPointF(edge(1), box.bottom())) & box,
                     with_alpha(theme().muted, 0.22));
  }
}

void Chart::draw_band(QPainter& painter, const Series& series) const {
  if (series.band_low.empty()) return;
  QPolygonF outline;
  for (const QPointF& point : visible_part(series.band_low, view().x)) outline.prepend(to_pixel(point));
  for (const QPointF& point : visible_part(series.band_high, view().x)) outline.append(to_pixel(point));
  painter.setPen(Qt::NoPen);
  painter.setBrush(with_alpha(colour_of(series), 0.2));
  // Cut and not clipped, which SVG would lose.
  painter.drawPolygon(area().contains(outline.boundingRect()) ? outline : outline.intersected(area()));
}

void Chart::draw_second_axis(QPainter& painter) const {
  const QRectF box = area();
  const QFontMetricsF metrics(small_font());
  painter.setPen(theme().muted);
  for (const Tick& tick : data_.second_y.ticks(second_span_, box.height(), Qt::Vertical, metrics)) {
    const double y = box.bottom() - (tick.position - second_span_.low) / second_span_.length() * box.height();
    painter.drawText(QPointF(box.right() + 6, y + metrics.capHeight() / 2), tick.label);
  }
  draw_right_title(painter, data_.second_y.title);
}

void Chart::draw_annotation(QPainter& painter, const Annotation& annotation) const {
  const double y = std::max(data_.y.position_of(annotation.point.y()), view().y.low);
  const QPointF at = to_pixel({data_.x.position_of(annotation.point.x()), y});
  const QRectF box = area();
  if (!box.adjusted(-1, -1, 1, 1).contains(at)) return;
  const QFontMetricsF metrics(small_font());
  const QString text = metrics.elidedText(annotation.text, Qt::ElideMiddle, box.width() - 20);
  const double rise =
      at.y() - box.top() > annotation.distance + 16 ? -annotation.distance : annotation.distance;
  QRectF label(0, 0, metrics.horizontalAdvance(text) + 10, metrics.height() + 2);
  label.moveCenter(at + QPointF(0, rise));
  label.moveLeft(std::max(std::min(label.left(), box.right() - label.width()), box.left()));
  painter.setPen(QPen(theme().text, 1.2));
  painter.setBrush(Qt::NoBrush);
  painter.drawEllipse(at, 6, 6);
  painter.drawLine(at + QPointF(0, std::copysign(6, rise)), QPointF(at.x(), label.center().y()));
  painter.setPen(theme().border);
  painter.setBrush(theme().surface);
  painter.drawRoundedRect(label, 4, 4);
  painter.setPen(theme().text);
  painter.drawText(label, Qt::AlignCenter, text);
}

void Chart::draw_legend(QPainter& painter) const {
  const std::vector<QRectF> boxes = legend_boxes();
  for (std::size_t i = 0; i < boxes.size(); ++i) {
    const Series& series = placed_[i];
    const double alpha = is_shown(series) ? 1 : 0.3;
    draw_swatch(painter, series, {boxes[i].left() + 8, boxes[i].center().y()},
                with_alpha(colour_of(series), alpha));
    painter.setPen(with_alpha(theme().text, alpha));
    painter.drawText(boxes[i].adjusted(kSwatchWidth, 0, 0, 0), Qt::AlignVCenter, series.name);
  }
}

}  // namespace quantscope::ui
