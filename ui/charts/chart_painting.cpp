// A chart's series, second axis and annotations.
#include <algorithm>
#include <cmath>

#include "engine/results/plot_layout.h"
#include "ui/charts/chart.h"
#include "ui/charts/jump_painter.h"
#include "ui/charts/legend.h"
#include "ui/widgets/theme.h"

namespace quantscope::ui {

constexpr double kRugHeight = 10;

std::vector<QRectF> Chart::legend_boxes() const {
  return has_own_legend_ || is_being_saved() ? legend_boxes_of(placed_, small_font(), width())
                                             : std::vector<QRectF>();
}

QMarginsF Chart::extra_margins() const {
  const std::vector<QRectF> boxes = legend_boxes();
  const QFontMetricsF metrics(small_font());
  const auto rugs =
      std::ranges::count_if(placed_, [](const Series& series) { return series.rug_row.has_value(); });
  return {0, (boxes.empty() ? 0 : boxes.back().bottom()) + kRugHeight * static_cast<double>(rugs),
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
  draw_jumping_lines(painter, area(), jumping, [this](Point position) { return to_pixel(position); });
  if (has_second_axis()) draw_second_axis(painter);
  for (const Annotation& annotation : data_.annotations) draw_annotation(painter, annotation);
  draw_legend(painter, placed_, legend_boxes(), hidden_);
}

// Lines too close to tell apart would hide the data, so they shrink to a rug.
void Chart::draw_rules(QPainter& painter, const Series& series) const {
  const QRectF box = area();
  std::vector<double> columns;
  for (const Point& point : series.points) {
    if (view().x.holds(point.x)) columns.push_back(to_pixel(point).x());
  }
  if (columns.empty()) return;
  if (series.rug_row) {
    const double top = box.top() - kRugHeight * (*series.rug_row + 1);
    painter.setPen(QPen(colour_of(series), 1));
    for (const double x : columns) painter.drawLine(QPointF(x, top + 1), QPointF(x, top + kRugHeight - 2));
    const double mark = data_.x.position_of(series.rug_mark);
    painter.setPen(QPen(colour_of(series), 1, Qt::DashLine));
    if (view().x.holds(mark))
      painter.drawLine(QPointF(to_pixel({mark, 0}).x(), top), QPointF(to_pixel({mark, 0}).x(), box.bottom()));
    return;
  }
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
  for (const Point& top : visible_part(series.points, view().x)) tallest = std::max(tallest, top.y);
  for (const Point& top : visible_part(series.points, view().x)) {
    if (top.y <= 0) continue;
    const auto edge = [&](double side) {
      return std::round(to_pixel({top.x + side * series.bar_width / 2, 0}).x());
    };
    const double height = std::max(std::round(0.92 * box.height() * top.y / tallest), 1.0);
    painter.fillRect(QRectF(QPointF(edge(-1), box.bottom() - height), QPointF(edge(1), box.bottom())) & box,
                     with_alpha(theme().muted, 0.22));
  }
}

void Chart::draw_band(QPainter& painter, const Series& series) const {
  if (series.band_low.empty()) return;
  QPolygonF outline;
  for (const Point& point : visible_part(series.band_low, view().x)) outline.prepend(to_pixel(point));
  for (const Point& point : visible_part(series.band_high, view().x)) outline.append(to_pixel(point));
  painter.setPen(Qt::NoPen);
  painter.setBrush(with_alpha(colour_of(series), 0.2));
  painter.drawPolygon(area().contains(outline.boundingRect()) ? outline : outline.intersected(area()));
  painter.setBrush(Qt::NoBrush);
}

void Chart::draw_second_axis(QPainter& painter) const {
  const QRectF box = area();
  const QFontMetricsF metrics(small_font());
  painter.setPen(theme().muted);
  for (const Tick& tick :
       data_.second_y.ticks(second_span_, box.height(), PlotAxis::Direction::down, text_size())) {
    const double y = box.bottom() - (tick.position - second_span_.low) / second_span_.length() * box.height();
    painter.drawText(QPointF(box.right() + 6, y + metrics.capHeight() / 2), qt_text(tick.label));
  }
  draw_right_title(painter, qt_text(data_.second_y.title));
}

void Chart::draw_annotation(QPainter& painter, const Annotation& annotation) const {
  const double y = std::min(std::max(data_.y.position_of(annotation.point.y), view().y.low),
                            is_boxed() ? HUGE_VAL : view().y.high);
  const QPointF at = to_pixel({data_.x.position_of(annotation.point.x), y});
  const QRectF box = area();
  // Every QRectF contains a point that is NaN.
  if (std::isnan(at.x() + at.y()) || !box.adjusted(-1, -1, 1, 1).contains(at)) return;
  const QFontMetricsF metrics(small_font());
  const QString text = metrics.elidedText(qt_text(annotation.text), Qt::ElideMiddle, box.width() - 20);
  const double rise =
      at.y() - box.top() > annotation.distance + 16 ? -annotation.distance : annotation.distance;
  QRectF label(0, 0, metrics.horizontalAdvance(text) + 10, metrics.height() + 2);
  label.moveCenter(at + QPointF(0, rise));
  label.moveLeft(std::max(std::min(label.left(), box.right() - label.width()), box.left()));
  painter.setPen(QPen(theme().text, 1.2));
  painter.setBrush(Qt::NoBrush);
  painter.drawEllipse(at, 6, 6);
  if (text.isEmpty()) return;
  painter.drawLine(at + QPointF(0, std::copysign(6, rise)), QPointF(at.x(), label.center().y()));
  draw_label(painter, label, text);
}

}  // namespace quantscope::ui
