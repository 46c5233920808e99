#include "ui/charts/trade_off_chart.h"

#include <QKeyEvent>
#include <algorithm>
#include <cmath>

#include "ui/charts/legend.h"
#include "ui/charts/series_painter.h"
#include "ui/widgets/theme.h"

namespace quantscope::ui {
namespace {

constexpr double kDotRadius = 4;

Span with_margin(Span span, double share) {
  if (span.low > span.high) return {};
  const double margin = std::max(span.length() * share, span.length() > 0 ? 0 : 1.0);
  return {span.low - margin, span.high + margin};
}

QRectF dot_box(QPointF centre) {
  return {centre - QPointF(kDotRadius + 1, kDotRadius + 1), QSizeF(2 * kDotRadius + 2, 2 * kDotRadius + 2)};
}

// Where a label may lie around its dot, from the best place on. Above and to the left of the best points is
// empty.
std::vector<QRectF> label_places(QPointF dot, QSizeF size, bool prefers_left) {
  std::vector<QRectF> places;
  for (const double lines : {0.0, 0.7, -0.7, 1.6, -1.6, 2.6, -2.6, 3.6, -3.6}) {
    for (const bool is_left : {prefers_left, !prefers_left}) {
      const double gap = kDotRadius + 4 + (std::abs(lines) > 1 ? 6 * std::abs(lines) : 0);
      const double rise = (is_left ? -lines : lines) * size.height();
      places.emplace_back(dot + QPointF(is_left ? -gap - size.width() : gap, rise - size.height() / 2), size);
    }
  }
  return places;
}

}  // namespace

void TradeOffChart::show_data(TradeOffData data, bool keep_view) {
  data_ = std::move(data);
  legend_ = data_.groups;
  if (!data_.joined_name.isEmpty()) legend_.push_back({.name = data_.joined_name});
  legend_.insert(legend_.end(), data_.lines.begin(), data_.lines.end());
  right_ = -HUGE_VAL;
  for (const TradeOff& point : data_.points) {
    if (!point.is_hollow) right_ = std::max(right_, 1.3 * data_.x.position_of(point.at.x()));
  }
  if (right_ <= 0) right_ = HUGE_VAL;
  Span x{HUGE_VAL, -HUGE_VAL};
  Span y = x;
  for (const TradeOff& point : data_.points) {
    const QPointF at(x_of(point), data_.y.position_of(point.at.y()));
    x = {std::min(x.low, at.x()), std::max(x.high, at.x())};
    if (std::isfinite(at.y())) y = {std::min(y.low, at.y()), std::max(y.high, at.y())};
  }
  const PlotView home{with_margin(x, 0.09), with_margin(y, 0.1)};
  top_ = home.y.high - home.y.length() * 0.02;
  set_frame({.x = data_.x, .y = data_.y, .placeholder = data_.points.empty() ? data_.placeholder : QString()},
            home, {home.x.length() * 1e-4, home.y.length() * 1e-4}, keep_view);
}

double TradeOffChart::x_of(const TradeOff& point) const {
  return std::min(data_.x.position_of(point.at.x()), point.is_hollow ? right_ : HUGE_VAL);
}

QPointF TradeOffChart::pixel_of(const TradeOff& point) const {
  const double y = data_.y.position_of(point.at.y());
  return to_pixel({x_of(point), std::isfinite(y) ? y : top_});
}

std::vector<const TradeOff*> TradeOffChart::visible_points() const {
  std::vector<const TradeOff*> points;
  for (const TradeOff& point : data_.points) {
    if (!hidden_.contains(legend_[point.group].name) && area().contains(pixel_of(point)))
      points.push_back(&point);
  }
  return points;
}

QMarginsF TradeOffChart::extra_margins() const {
  const std::vector<QRectF> boxes = legend_boxes_of(legend_, small_font(), width());
  return {0, boxes.empty() ? 0 : boxes.back().bottom(), 0, 0};
}

// Cut and not clipped, which SVG would lose.
void TradeOffChart::draw_line(QPainter& painter, const QPolygonF& pixels, const QPen& pen) const {
  const QRectF box = area();
  painter.setPen(pen);
  for (qsizetype i = 1; i < pixels.size(); ++i) {
    const QLineF line(pixels[i - 1], pixels[i]);
    Span inside{0, 1};
    for (const auto& [start, change, low, high] : {std::tuple(line.x1(), line.dx(), box.left(), box.right()),
                                                   {line.y1(), line.dy(), box.top(), box.bottom()}}) {
      const double step = change == 0 ? 1e-9 : change;
      const auto [enters, leaves] = std::minmax({(low - start) / step, (high - start) / step});
      inside = {std::max(inside.low, enters), std::min(inside.high, leaves)};
    }
    if (inside.low < inside.high) painter.drawLine(line.pointAt(inside.low), line.pointAt(inside.high));
  }
}

void TradeOffChart::draw_content(QPainter& painter) {
  for (const Series& line : data_.lines) {
    QPolygonF pixels;
    for (const QPointF& point : line.points) pixels.append(pixel_of({point}));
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
    const QColor colour = with_alpha(colour_of(legend_[point->group]), point->is_faint ? 0.5 : 1);
    painter.setPen(point->is_hollow ? QPen(colour, 1.6) : QPen(theme().surface, 0.8));
    painter.setBrush(point->is_hollow ? theme().surface : colour);
    painter.drawEllipse(pixel_of(*point), radius, radius);
    painter.setPen(QPen(theme().text, 1));
    painter.setBrush(Qt::NoBrush);
    if (point->is_ringed) painter.drawEllipse(pixel_of(*point), kDotRadius + 2.5, kDotRadius + 2.5);
  }
  draw_labels(painter, points);
  draw_legend(painter, legend_, legend_boxes_of(legend_, small_font(), width()), hidden_);
}

void TradeOffChart::draw_labels(QPainter& painter, std::vector<const TradeOff*> points) const {
  const QFontMetricsF metrics(small_font());
  std::vector<QRectF> taken;
  taken.reserve(2 * points.size());
  for (const TradeOff* point : points) taken.push_back(dot_box(pixel_of(*point)));
  for (const Series& line : data_.lines) {
    for (std::size_t i = 0; !line.dashed && i < line.points.size(); ++i)
      taken.emplace_back(pixel_of({line.points[i]}), QSizeF(1, 1));
  }
  const auto rank = [](const TradeOff* point) {
    return point->is_joined ? 0 : point->is_ringed ? 1 : point->is_hollow ? 2 : 3;
  };
  std::ranges::stable_sort(points, {}, rank);
  for (const TradeOff* point : points) {
    const QPointF dot = pixel_of(*point);
    const bool is_far = x_of(*point) < data_.x.position_of(point->at.x());
    const QString text =
        metrics.elidedText(point->label + (is_far ? QString(", at %1 →").arg(point->at.x(), 0, 'f', 0) : ""),
                           Qt::ElideMiddle, area().width() / 3);
    std::vector<QRectF> places =
        label_places(dot, {metrics.horizontalAdvance(text), metrics.height() - 3}, point->is_joined);
    if (rank(point) == 3) places.resize(6);  // those that need no line to their dot
    const auto place = std::ranges::find_if(places, [&](const QRectF& box) {
      return area().contains(box) &&
             std::ranges::none_of(taken, [&](const QRectF& other) { return other.intersects(box); });
    });
    if (place == places.end()) continue;
    taken.push_back(place->adjusted(-3, 0, 3, 0));
    const QLineF leader(
        dot, QPointF(place->left() > dot.x() ? place->left() - 1 : place->right() + 1, place->center().y()));
    painter.setPen(QPen(with_alpha(theme().muted, 0.6), 0.8));
    if (place - places.begin() >= 6)
      painter.drawLine(leader.pointAt((kDotRadius + 1) / leader.length()), leader.p2());
    painter.setPen(point->is_joined ? theme().text : theme().muted);
    painter.drawText(*place, Qt::AlignCenter | Qt::TextDontClip, text);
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
  return ReadOut{point->label, point->details, dot_box(pixel_of(*point)).adjusted(-3, -3, 3, 3)};
}

void TradeOffChart::toggle(std::size_t entry) {
  if (entry >= legend_.size()) return;
  if (!hidden_.remove(legend_[entry].name)) hidden_.insert(legend_[entry].name);
  redraw();
}

void TradeOffChart::click(QPointF pixel) {
  toggle(series_at(legend_boxes_of(legend_, small_font(), width()), pixel));
  if (const TradeOff* point = point_near(pixel)) Q_EMIT point_clicked(point->key);
}

void TradeOffChart::keyPressEvent(QKeyEvent* event) {
  const std::optional<std::size_t> entry = series_for_key(*event);
  entry ? toggle(*entry) : Plot::keyPressEvent(event);
}

Table TradeOffChart::table() const {
  using Row = const TradeOff&;
  return make_table<TradeOff>(
      data_.points,
      {{{"series"}, [groups = data_.groups](Row row) { return groups[row.group].name.toStdString(); }},
       {{"x"}, [](Row row) { return row.at.x(); }},
       {{"y"}, [](Row row) { return row.at.y(); }},
       {{"label"}, [](Row row) { return row.label.toStdString(); }}});
}

}  // namespace quantscope::ui
