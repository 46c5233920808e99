#include "ui/charts/trade_off_chart.h"

#include <QKeyEvent>
#include <algorithm>
#include <cmath>

#include "engine/results/clipping.h"
#include "ui/charts/legend.h"
#include "ui/charts/series_painter.h"
#include "ui/widgets/theme.h"

namespace quantscope::ui {
namespace {

constexpr double kDotRadius = TradeOffLayout::kDotRadius;

QRectF dot_box(QPointF centre) {
  return {centre - QPointF(kDotRadius + 1, kDotRadius + 1), QSizeF(2 * kDotRadius + 2, 2 * kDotRadius + 2)};
}

}  // namespace

void TradeOffChart::show_data(TradeOffPlot data, bool keep_view) {
  data_ = std::move(data);
  layout_ = TradeOffLayout(data_);
  const PlotView& home = layout_.view();
  set_frame({.x = data_.x, .y = data_.y, .placeholder = data_.points.empty() ? data_.placeholder : ""}, home,
            {home.x.length() * 1e-4, home.y.length() * 1e-4}, keep_view);
}

QPointF TradeOffChart::pixel_of(const TradeOff& point) const {
  return to_pixel(layout_.position_of(point));
}

std::vector<const TradeOff*> TradeOffChart::visible_points() const {
  std::vector<const TradeOff*> points;
  for (const TradeOff& point : data_.points) {
    if (!hidden_.contains(layout_.legend()[point.group].name) && area().contains(pixel_of(point)))
      points.push_back(&point);
  }
  return points;
}

QMarginsF TradeOffChart::extra_margins() const {
  const std::vector<QRectF> boxes = legend_boxes_of(layout_.legend(), small_font(), width());
  return {0, boxes.empty() ? 0 : boxes.back().bottom(), 0, 0};
}

void TradeOffChart::draw_line(QPainter& painter, const QPolygonF& pixels, const QPen& pen) const {
  const QRectF box = area();
  painter.setPen(pen);
  std::vector<Point> points(static_cast<std::size_t>(pixels.size()));
  std::ranges::transform(pixels, points.begin(), [](QPointF pixel) { return Point{pixel.x(), pixel.y()}; });
  for (const auto& stretch : clipped_line(points, {{box.left(), box.right()}, {box.top(), box.bottom()}})) {
    for (std::size_t i = 1; i < stretch.size(); ++i)
      painter.drawLine(QLineF(stretch[i - 1].x, stretch[i - 1].y, stretch[i].x, stretch[i].y));
  }
}

void TradeOffChart::draw_content(QPainter& painter) {
  for (const Series& line : data_.lines) {
    QPolygonF pixels;
    for (const Point& point : line.points) pixels.append(pixel_of({point}));
    if (!hidden_.contains(line.name))
      draw_line(painter, pixels,
                QPen(line.colour ? colour_of(line) : theme().muted, line.dashed ? 1 : 1.8,
                     line.dashed ? Qt::DashLine : Qt::SolidLine));
  }
  QPolygonF joined;
  for (const TradeOff& point : data_.points) {
    if (point.is_joined && !hidden_.contains(data_.joined_name)) joined.append(pixel_of(point));
  }
  draw_line(painter, joined, QPen(with_alpha(theme().text, 0.45), 1.4));
  std::vector<const TradeOff*> points = visible_points();
  std::ranges::stable_sort(points, {}, &TradeOff::is_featured);
  for (const TradeOff* point : points) {
    const double radius = kDotRadius + (point->is_featured ? 2.5 : 0);
    const QColor colour = with_alpha(colour_of(layout_.legend()[point->group]), point->is_faint ? 0.5 : 1);
    if (point->y_error) {
      const double x = pixel_of(*point).x();
      const double low = to_pixel({0, layout_.error_bar(*point).low}).y();
      const double high = to_pixel({0, layout_.error_bar(*point).high}).y();
      draw_line(painter, QList<QPointF>{{x, low}, {x, high}}, QPen(colour, 1.2));
      for (const double y : {low, high})
        draw_line(painter, QList<QPointF>{{x - 6, y}, {x + 6, y}}, QPen(colour, 1.2));
    }
    painter.setPen(point->is_hollow ? QPen(colour, 1.6) : QPen(theme().surface, 0.8));
    painter.setBrush(point->is_hollow ? theme().surface : colour);
    painter.drawEllipse(pixel_of(*point), radius, radius);
    painter.setPen(QPen(theme().text, 1));
    painter.setBrush(Qt::NoBrush);
    if (point->is_ringed) painter.drawEllipse(pixel_of(*point), kDotRadius + 2.5, kDotRadius + 2.5);
  }
  draw_labels(painter, points);
  draw_legend(painter, layout_.legend(), legend_boxes_of(layout_.legend(), small_font(), width()), hidden_);
}

void TradeOffChart::draw_labels(QPainter& painter, const std::vector<const TradeOff*>& points) const {
  const QRectF within = area();
  const auto pixel_at = [this](Point position) {
    return Point{to_pixel(position).x(), to_pixel(position).y()};
  };
  for (const auto& [point, text, box, needs_line] :
       layout_.labels(points, {{within.left(), within.right()}, {within.top(), within.bottom()}}, pixel_at,
                      text_size())) {
    const QRectF place(box.x.low, box.y.low, box.x.length(), box.y.length());
    const QPointF dot = pixel_of(*point);
    const QLineF leader(
        dot, QPointF(place.left() > dot.x() ? place.left() - 1 : place.right() + 1, place.center().y()));
    painter.setPen(QPen(with_alpha(theme().muted, 0.6), 0.8));
    if (needs_line) painter.drawLine(leader.pointAt((kDotRadius + 1) / leader.length()), leader.p2());
    painter.setPen(point->is_joined ? theme().text : theme().muted);
    painter.drawText(place, Qt::AlignCenter | Qt::TextDontClip, qt_text(text));
  }
}

const TradeOff* TradeOffChart::point_near(QPointF pixel) const {
  const TradeOff* nearest = nullptr;
  double least = 14;
  for (const TradeOff* point : visible_points()) {
    if (const double distance = QLineF(pixel, pixel_of(*point)).length(); distance < least) {
      least = distance;
      nearest = point;
    }
  }
  return nearest;
}

std::optional<ReadOut> TradeOffChart::read_out(QPointF pixel) const {
  const TradeOff* point = point_near(pixel);
  if (point == nullptr) return std::nullopt;
  return read_out_of({point->label, point->details}, dot_box(pixel_of(*point)).adjusted(-3, -3, 3, 3));
}

void TradeOffChart::toggle(std::size_t entry) {
  if (entry >= layout_.legend().size()) return;
  if (hidden_.erase(layout_.legend()[entry].name) == 0) hidden_.insert(layout_.legend()[entry].name);
  redraw();
}

void TradeOffChart::click(QPointF pixel) {
  toggle(series_at(legend_boxes_of(layout_.legend(), small_font(), width()), pixel));
  if (const TradeOff* point = point_near(pixel)) Q_EMIT point_clicked(point->key);
}

void TradeOffChart::keyPressEvent(QKeyEvent* event) {
  const std::optional<std::size_t> entry = series_for_key(*event);
  entry ? toggle(*entry) : Plot::keyPressEvent(event);
}

Table TradeOffChart::table() const {
  using Row = const TradeOff&;
  return make_table<TradeOff>(
      data_.points, {{{"series"}, [groups = data_.groups](Row row) { return groups[row.group].name; }},
                     {{"x"}, [](Row row) { return row.at.x; }},
                     {{"y"}, [](Row row) { return row.at.y; }},
                     {{"label"}, [](Row row) { return row.label; }}});
}

}  // namespace quantscope::ui
