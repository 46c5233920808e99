#include "ui/charts/stacked_bars_view.h"

#include <QKeyEvent>
#include <algorithm>
#include <cmath>

#include "ui/charts/legend.h"
#include "ui/charts/series_painter.h"
#include "ui/widgets/theme.h"

namespace quantscope::ui {

void StackedBarsView::show_data(StackedBars data) {
  data_ = std::move(data);
  place();
}

void StackedBarsView::place() {
  double longest = 0;
  for (std::size_t bar = 0; bar < data_.bars.size(); ++bar) longest = std::max(longest, length_of(bar));
  const PlotView home = bars_view(data_, longest);
  set_frame({.x = {data_.title + ", " + data_.unit},
             .y = {.names = data_.bars},
             .y_downwards = true,
             .placeholder = data_.bars.empty() ? data_.placeholder : ""},
            home, {home.x.length() * 1e-6, 1}, false);
}

void StackedBarsView::toggle(std::size_t part) {
  if (part >= data_.parts.size()) return;
  if (hidden_.erase(data_.parts[part].name) == 0) hidden_.insert(data_.parts[part].name);
  place();
}

double StackedBarsView::length_of(std::size_t bar) const {
  double length = 0;
  for (const Series& part : data_.parts) length += hidden_.contains(part.name) ? 0 : part.points[bar].y;
  return length;
}

QRectF StackedBarsView::box_of(std::size_t bar, double from, double to) const {
  const auto middle = static_cast<double>(bar);
  return QRectF(to_pixel({from, middle - 0.36}), to_pixel({to, middle + 0.36})) & area();
}

QMarginsF StackedBarsView::extra_margins() const {
  const std::vector<QRectF> boxes = legend_boxes_of(data_.parts, small_font(), width());
  return {0,
          (boxes.empty() ? 0 : boxes.back().bottom()) +
              QFontMetricsF(small_font()).height() * (data_.landmarks ? 2 : 1) - 4,
          0, 0};
}

void StackedBarsView::draw_content(QPainter& painter) {
  const QFontMetricsF metrics(small_font());
  painter.setPen(QPen(theme().muted, 1, Qt::DotLine));
  for (const Annotation& mark : landmarks_in_sight(data_, view().x, area().width())) {
    const double x = std::floor(to_pixel({mark.point.x, 0}).x()) + 0.5;
    const QString text = qt_text(mark.text);
    painter.drawLine(QPointF(x, area().top()), QPointF(x, area().bottom()));
    painter.drawText(
        QPointF(std::min(x - metrics.horizontalAdvance(text) / 2, width() - metrics.horizontalAdvance(text)),
                area().top() - 4),
        text);
  }
  for (std::size_t bar = 0; bar < data_.bars.size(); ++bar) {
    double from = 0;
    for (const Series& part : data_.parts) {
      if (hidden_.contains(part.name)) continue;
      painter.fillRect(box_of(bar, from, from + part.points[bar].y), with_alpha(colour_of(part), 0.85));
      from += part.points[bar].y;
    }
  }
  draw_limit(painter);
  for (std::size_t bar = 0;
       bar < data_.bars.size() && area().height() / view().y.length() >= metrics.capHeight() + 3; ++bar) {
    const QPointF end = to_pixel({length_of(bar), static_cast<double>(bar)});
    const QString text = qt_text(data_.length_text(length_of(bar)));
    const QRectF label(end + QPointF(3, -metrics.capHeight() / 2 - 1),
                       QSizeF(metrics.horizontalAdvance(text) + 4, metrics.capHeight() + 2));
    if (!area().contains(end)) continue;
    painter.fillRect(label, theme().surface);
    painter.setPen(data_.limit && length_of(bar) > *data_.limit ? theme().error : theme().text);
    painter.drawText(label, Qt::AlignCenter | Qt::TextDontClip, text);
  }
  draw_legend(painter, data_.parts, legend_boxes_of(data_.parts, small_font(), width()), hidden_);
}

void StackedBarsView::draw_limit(QPainter& painter) const {
  if (!data_.limit || *data_.limit < view().x.low) return;
  const QRectF box = area();
  const bool is_in_sight = view().x.holds(*data_.limit);
  const double x = is_in_sight ? std::floor(to_pixel({*data_.limit, 0}).x()) + 0.5 : box.right();
  const QString text = qt_text(data_.limit_name) + " = " + qt_text(data_.length_text(*data_.limit)) +
                       (is_in_sight ? "" : " →");
  const double text_width = QFontMetricsF(small_font()).horizontalAdvance(text);
  painter.setPen(QPen(theme().text, 1, Qt::DashLine));
  if (is_in_sight) painter.drawLine(QPointF(x, box.top()), QPointF(x, box.bottom()));
  painter.drawText(QPointF(std::max(std::min(x - text_width / 2, box.right() - text_width), 0.0),
                           box.top() - 4 - (data_.landmarks ? QFontMetricsF(small_font()).height() : 0)),
                   text);
}

std::optional<ReadOut> StackedBarsView::read_out(QPointF pixel) const {
  const auto bar = static_cast<qsizetype>(std::round(to_position(pixel).y()));
  if (bar < 0 || bar >= std::ssize(data_.bars)) return std::nullopt;
  ReadOut shown{.title = qt_text(data_.bars[bar]), .highlight = box_of(bar, 0, length_of(bar))};
  for (const Series& part : data_.parts)
    shown.lines.push_back(
        {qt_text(part.name), qt_text(data_.length_text(part.points[bar].y)), colour_of(part)});
  return shown;
}

void StackedBarsView::click(QPointF pixel) {
  toggle(series_at(legend_boxes_of(data_.parts, small_font(), width()), pixel));
  const auto bar = static_cast<qsizetype>(std::round(to_position(pixel).y()));
  if (area().contains(pixel) && bar >= 0 && bar < std::ssize(data_.bars)) Q_EMIT bar_clicked(bar);
}

void StackedBarsView::keyPressEvent(QKeyEvent* event) {
  if (const std::optional<std::size_t> part = series_for_key(*event)) {
    toggle(*part);
  } else {
    Plot::keyPressEvent(event);
  }
}

Table StackedBarsView::table() const {
  Table table{.columns = {{"label"}}, .rows = data_.bars.size()};
  for (const Series& part : data_.parts) table.columns.push_back({part.name + ", " + data_.unit});
  table.cell = [data = data_](std::size_t bar, std::size_t column) {
    return column == 0 ? Cell(data.bars[bar]) : Cell(data.parts[column - 1].points[bar].y);
  };
  return table;
}

}  // namespace quantscope::ui
