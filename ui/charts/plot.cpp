// The view and the gestures that move it.
#include "ui/charts/plot.h"

#include <QKeyEvent>
#include <QMouseEvent>
#include <QWheelEvent>
#include <algorithm>
#include <cmath>

namespace quantscope::ui {
namespace {

constexpr double kShortestDrag = 6;

Span confined(Span span, Span home, double finest) {
  if (span.length() >= home.length() * (1 - 1e-9)) return home;
  const double length = std::min(std::max(span.length(), finest), home.length());
  const double low = std::max(std::min((span.low + span.high - length) / 2, home.high - length), home.low);
  return {low, low + length};
}

Span scaled(Span span, double about, double factor) {
  return {about + (span.low - about) * factor, about + (span.high - about) * factor};
}

Span between(double a, double b) {
  return {std::min(a, b), std::max(a, b)};
}

}  // namespace

Plot::Plot(Exporter& exporter, const QString& name) {
  setObjectName(name);
  setAccessibleName(name);
  setMouseTracking(true);
  setFocusPolicy(Qt::StrongFocus);
  setMinimumSize(200, 100);
  setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
  frame_.placeholder = " ";
  add_menu_actions(exporter);
}

void Plot::set_frame(Frame frame, PlotView home, QSizeF finest, bool keep_view) {
  const bool stays = keep_view && is_zoomed();
  frame_ = std::move(frame);
  home_ = home;
  finest_ = finest;
  boxed_ = boxed_ && stays;
  view_ = stays ? PlotView{confined(view_.x, home.x, finest.width()), view_.y} : home;
  view_moved();
  redraw();
}

void Plot::zoom_to(PlotView view) {
  view.x = confined(view.x, home_.x, finest_.width());
  if (zooms_vertically()) view.y = confined(view.y, home_.y, finest_.height());
  if (view == view_) return;
  view_ = view;
  view_moved();
  redraw();
  Q_EMIT view_changed();
}

void Plot::fit_y(Span span) {
  view_.y = view_.x == home_.x ? home_.y : span;
}

void Plot::reset_view() {
  boxed_ = false;
  zoom_to(home_);
}

void Plot::follow_x(const Plot& leader) {
  if (leader.is_zoomed()) {
    zoom_to({leader.view_.x, view_.y});
  } else {
    reset_view();
  }
}

void Plot::line_up_with(const std::vector<Plot*>& column, bool has_x_title) {
  has_x_title_ = has_x_title;
  column_ = column;
  redraw();
}

void Plot::redraw() {
  const auto forget = [](Plot* plot) {
    plot->figure_ = {};
    plot->area_.reset();
    plot->update();
  };
  forget(this);
  std::ranges::for_each(column_, forget);
}

QPointF Plot::to_pixel(Point position) const {
  const QRectF box = area();
  const double height = (position.y - view_.y.low) / view_.y.length() * box.height();
  return {box.left() + (position.x - view_.x.low) / view_.x.length() * box.width(),
          frame_.y_downwards ? box.top() + height : box.bottom() - height};
}

QPointF Plot::to_position(QPointF pixel) const {
  const QRectF box = area();
  const double height = frame_.y_downwards ? pixel.y() - box.top() : box.bottom() - pixel.y();
  return {view_.x.low + (pixel.x() - box.left()) / box.width() * view_.x.length(),
          view_.y.low + height / box.height() * view_.y.length()};
}

void Plot::zoom_about(QPointF position, double factor) {
  zoom_to({scaled(view_.x, position.x(), factor),
           zooms_vertically() ? scaled(view_.y, position.y(), factor) : view_.y});
}

void Plot::pan_by(QPointF pixels) {
  const QPointF shift = to_position({0, 0}) - to_position(pixels);
  const double rise = zooms_vertically() ? shift.y() : 0;
  zoom_to({{view_.x.low + shift.x(), view_.x.high + shift.x()}, {view_.y.low + rise, view_.y.high + rise}});
}

void Plot::resizeEvent(QResizeEvent* /*event*/) {
  redraw();
}

void Plot::changeEvent(QEvent* event) {
  if (event->type() == QEvent::PaletteChange || event->type() == QEvent::StyleChange) redraw();
}

void Plot::wheelEvent(QWheelEvent* event) {
  zoom_about(anchor_at(event->position()), std::pow(0.75, event->angleDelta().y() / 120.0));
}

void Plot::mousePressEvent(QMouseEvent* event) {
  if (event->button() == Qt::RightButton) return;
  pressed_at_ = pointer_ = event->position();
  panning_ = event->button() == Qt::MiddleButton || event->modifiers() != Qt::NoModifier;
}

void Plot::mouseMoveEvent(QMouseEvent* event) {
  if (pressed_at_ && panning_ && pointer_) pan_by(event->position() - *pointer_);
  pointer_ = event->position();
  update();
}

void Plot::mouseReleaseEvent(QMouseEvent* event) {
  const std::optional<QPointF> start = std::exchange(pressed_at_, std::nullopt);
  update();
  if (!start || panning_) return;
  const QPointF drag = event->position() - *start;
  const bool across = std::abs(drag.x()) >= kShortestDrag;
  const bool upright = std::abs(drag.y()) >= 2 * kShortestDrag;
  if (!across && !upright) {
    click(event->position());
    return;
  }
  const QPointF from = to_position(*start);
  const QPointF to = to_position(event->position());
  boxed_ = boxed_ || upright;
  zoom_to({across ? between(from.x(), to.x()) : view_.x, upright ? between(from.y(), to.y()) : view_.y});
}

void Plot::mouseDoubleClickEvent(QMouseEvent* event) {
  if (area().contains(event->position())) {
    reset_view();
  } else {
    mousePressEvent(event);
  }
}

void Plot::leaveEvent(QEvent* /*event*/) {
  pointer_.reset();
  update();
}

void Plot::keyPressEvent(QKeyEvent* event) {
  const QRectF box = area();
  switch (event->key()) {
    case Qt::Key_Escape: reset_view(); break;
    case Qt::Key_Plus:
    case Qt::Key_Equal: zoom_about(to_position(box.center()), 0.5); break;
    case Qt::Key_Minus: zoom_about(to_position(box.center()), 2); break;
    case Qt::Key_Left: pan_by({box.width() / 8, 0}); break;
    case Qt::Key_Right: pan_by({-box.width() / 8, 0}); break;
    case Qt::Key_Up: pan_by({0, box.height() / 8}); break;
    case Qt::Key_Down: pan_by({0, -box.height() / 8}); break;
    default: QWidget::keyPressEvent(event);
  }
}

}  // namespace quantscope::ui
