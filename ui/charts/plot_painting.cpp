// The frame of a plot, and what is drawn over it.
#include <QPainter>
#include <algorithm>
#include <cmath>

#include "ui/charts/plot.h"
#include "ui/widgets/theme.h"

namespace quantscope::ui {
namespace {

constexpr double kLabelGap = 6;

// On the middle of a pixel, where a thin line is sharp.
double crisp(double coordinate) {
  return std::floor(coordinate) + 0.5;
}

}  // namespace

QFont Plot::small_font() const {
  QFont smaller = font();
  smaller.setPointSizeF(smaller.pointSizeF() - 1);
  return smaller;
}

ReadOut read_out_of(const Details& details, const QRectF& highlight) {
  ReadOut shown{qt_text(details.title), {}, highlight};
  for (const auto& [name, value] : details.lines) shown.lines.push_back({qt_text(name), qt_text(value)});
  return shown;
}

TextSize Plot::text_size() const {
  const QFontMetricsF metrics(small_font());
  return {[metrics](const std::string& text) { return metrics.horizontalAdvance(qt_text(text)); },
          metrics.height()};
}

std::vector<Tick> Plot::y_ticks(double height) const {
  const QFontMetricsF metrics(small_font());
  std::vector<Tick> ticks = frame_.y.ticks(view_.y, height, PlotAxis::Direction::down, text_size());
  for (Tick& tick : ticks)
    tick.label = metrics.elidedText(qt_text(tick.label), Qt::ElideLeft, width() * 0.38).toStdString();
  return ticks;
}

QRectF Plot::area() const {
  if (area_) return *area_;
  QRectF box = own_area();
  for (const Plot* other : column_) box.setLeft(std::max(box.left(), other->own_area().left()));
  return area_.emplace(box);
}

QRectF Plot::own_area() const {
  const QFontMetricsF metrics(small_font());
  const double line = metrics.height();
  QRectF box = QRectF(rect())
                   .marginsRemoved(extra_margins())
                   .adjusted(0, 6, -10, -(shows_x_title() ? 2 : 1) * line - 8);
  double widest = metrics.horizontalAdvance("000");
  for (const Tick& tick : y_ticks(box.height()))
    widest = std::max(widest, metrics.horizontalAdvance(qt_text(tick.label)));
  box.setLeft(widest + kLabelGap + (frame_.y.title.empty() ? 2 : line + 6));
  return box.toRect();
}

void Plot::draw_axes(QPainter& painter) const {
  const QRectF box = area();
  const QFontMetricsF metrics(small_font());
  const double line = metrics.height();
  const auto draw_grid_line = [&](QPointF from, QPointF to) {
    painter.setPen(theme().grid);
    if (frame_.has_grid) painter.drawLine(from, to);
    painter.setPen(theme().muted);
  };
  for (const Tick& tick : frame_.x.ticks(view_.x, box.width(), PlotAxis::Direction::across, text_size())) {
    const double x = crisp(to_pixel({tick.position, 0}).x());
    draw_grid_line({x, box.top()}, {x, box.bottom()});
    const double half = metrics.horizontalAdvance(qt_text(tick.label)) / 2;
    painter.drawText(QPointF(std::min(x, width() - half) - half, box.bottom() + 4 + metrics.ascent()),
                     qt_text(tick.label));
  }
  for (const Tick& tick : y_ticks(box.height())) {
    const double y = crisp(to_pixel({0, tick.position}).y());
    draw_grid_line({box.left(), y}, {box.right(), y});
    painter.drawText(QRectF(0, y - line, box.left() - kLabelGap, 2 * line), Qt::AlignRight | Qt::AlignVCenter,
                     qt_text(tick.label));
  }
  painter.setPen(theme().border);
  painter.drawLine(QPointF(box.left(), crisp(box.bottom())), QPointF(box.right(), crisp(box.bottom())));
  painter.setPen(theme().text);
  painter.drawText(QRectF(box.left(), height() - line - 1, box.width(), line),
                   Qt::AlignCenter | Qt::TextDontClip, shows_x_title() ? qt_text(frame_.x.title) : QString());
  painter.save();
  // In a low plot the title slides along its axis, and then narrows, to stay whole.
  const double natural = std::max(metrics.horizontalAdvance(qt_text(frame_.y.title)), 1.0);
  const double length = std::min(natural, height() - 8.0);
  painter.translate(0, std::max(box.center().y(), length / 2 + 1));
  painter.rotate(-90);
  painter.scale(length / natural, 1);
  painter.drawText(QRectF(-natural, 0, 2 * natural, line), Qt::AlignCenter, qt_text(frame_.y.title));
  painter.restore();
}

void Plot::draw_label(QPainter& painter, const QRectF& label, const QString& text) {
  painter.setPen(theme().border);
  painter.setBrush(theme().surface);
  painter.drawRoundedRect(label, 4, 4);
  painter.setPen(theme().text);
  painter.drawText(label, Qt::AlignCenter, text);
}

void Plot::draw_right_title(QPainter& painter, const QString& title) const {
  painter.save();
  painter.setPen(theme().text);
  painter.translate(width(), area().center().y());
  painter.rotate(90);
  painter.drawText(QRectF(-height(), 0, 2 * height(), QFontMetricsF(small_font()).height()), Qt::AlignCenter,
                   title);
  painter.restore();
}

void Plot::draw_figure(QPainter& painter) {
  painter.fillRect(rect(), theme().surface);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setFont(small_font());
  if (!frame_.placeholder.empty()) {
    painter.setPen(theme().muted);
    painter.drawText(rect(), Qt::AlignCenter | Qt::TextWordWrap, qt_text(frame_.placeholder));
    return;
  }
  draw_axes(painter);
  draw_content(painter);
}

void Plot::draw_read_out(QPainter& painter, QPointF pointer) const {
  const std::optional<ReadOut> shown = read_out(pointer);
  if (!shown) return;
  painter.setPen(QPen(shown->highlight.width() > 0 ? theme().accent : theme().muted, 1));
  painter.setBrush(Qt::NoBrush);
  painter.drawRect(shown->highlight);

  constexpr double kPadding = 8;
  constexpr double kSwatch = 14;
  const QFontMetricsF metrics(small_font());
  const double line = metrics.height() + 2;
  const QString title = metrics.elidedText(shown->title, Qt::ElideMiddle, width() - 3 * kPadding);
  double inner = metrics.horizontalAdvance(title);
  for (const ReadOut::Line& each : shown->lines) {
    inner = std::max(inner, metrics.horizontalAdvance(each.name + each.value) + 2 * kSwatch);
  }
  QRectF box(0, 0, inner + 2 * kPadding, line * static_cast<double>(shown->lines.size() + 1) + kPadding);
  const bool fits_right = pointer.x() + 14 + box.width() < width();
  box.moveTo(std::max(fits_right ? pointer.x() + 14 : pointer.x() - 14 - box.width(), 1.0),
             std::max(std::min(pointer.y() + 12, height() - box.height() - 1), 1.0));
  painter.setPen(theme().border);
  painter.setBrush(with_alpha(theme().surface, 0.96));
  painter.drawRoundedRect(box, 6, 6);

  QRectF row(box.left() + kPadding, box.top() + kPadding / 2, inner, line);
  painter.setPen(theme().text);
  painter.drawText(row, Qt::AlignVCenter, title);
  for (const ReadOut::Line& each : shown->lines) {
    row.translate(0, line);
    painter.setPen(Qt::NoPen);
    painter.setBrush(each.colour.value_or(Qt::transparent));
    painter.drawEllipse(QPointF(row.left() + 4, row.center().y()), 4, 4);
    painter.setPen(theme().muted);
    painter.drawText(row.adjusted(each.colour ? kSwatch : 0, 0, 0, 0), Qt::AlignVCenter, each.name);
    painter.setPen(theme().text);
    painter.drawText(row, Qt::AlignVCenter | Qt::AlignRight, each.value);
  }
}

void Plot::paintEvent(QPaintEvent* /*event*/) {
  if (figure_.isNull() || figure_.devicePixelRatio() != devicePixelRatioF()) {
    QPixmap figure(size() * devicePixelRatioF());
    figure.setDevicePixelRatio(devicePixelRatioF());
    figure.fill(theme().surface);
    if (QPainter painter(&figure); painter.isActive()) draw_figure(painter);
    figure_ = figure;
  }
  QPainter painter(this);
  painter.drawPixmap(0, 0, figure_);
  if (!frame_.placeholder.empty()) return;
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setFont(small_font());
  painter.setPen(theme().accent);
  if (hasFocus()) painter.drawRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 4, 4);
  if (!pointer_) return;
  if (pressed_at_ && !panning_) {
    painter.setBrush(with_alpha(theme().accent, 0.15));
    painter.drawRect(QRectF(*pressed_at_, *pointer_).normalized() & area());
  } else if (area().contains(*pointer_)) {
    draw_read_out(painter, *pointer_);
  }
}

}  // namespace quantscope::ui
