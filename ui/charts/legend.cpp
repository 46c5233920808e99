#include "ui/charts/legend.h"

#include "ui/charts/series_painter.h"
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

std::vector<QRectF> legend_boxes_of(const std::vector<Series>& series, const QFont& font, double width) {
  std::vector<QRectF> boxes;
  if (series.size() < 2) return boxes;
  const QFontMetricsF metrics(font);
  QPointF corner(2, 1);
  for (const Series& each : series) {
    const QSizeF size(kSwatchWidth + metrics.horizontalAdvance(qt_text(each.name)) + 10,
                      metrics.height() + 3);
    if (corner.x() + size.width() > width && corner.x() > 2) corner = {2, corner.y() + size.height()};
    boxes.emplace_back(corner, size);
    corner.rx() += size.width();
  }
  return boxes;
}

std::size_t series_at(const std::vector<QRectF>& boxes, QPointF pixel) {
  const auto found = std::ranges::find_if(boxes, [&](const QRectF& box) { return box.contains(pixel); });
  return found == boxes.end() ? SIZE_MAX : static_cast<std::size_t>(found - boxes.begin());
}

std::optional<std::size_t> series_for_key(const QKeyEvent& event) {
  if (event.key() < Qt::Key_1 || event.key() > Qt::Key_9) return std::nullopt;
  return event.key() - Qt::Key_1;
}

void draw_legend(QPainter& painter, const std::vector<Series>& series, const std::vector<QRectF>& boxes,
                 const SeriesNames& hidden) {
  for (std::size_t i = 0; i < boxes.size(); ++i) {
    const double alpha = hidden.contains(series[i].name) ? 0.3 : 1;
    draw_swatch(painter, series[i], {boxes[i].left() + 8, boxes[i].center().y()},
                with_alpha(colour_of(series[i]), alpha));
    painter.setPen(with_alpha(theme().text, alpha));
    painter.drawText(boxes[i].adjusted(kSwatchWidth, 0, 0, 0), Qt::AlignVCenter, qt_text(series[i].name));
  }
}

}  // namespace quantscope::ui
