// The row of names above a chart.
#pragma once

#include <QKeyEvent>
#include <QPainter>
#include <QSet>

#include "ui/charts/chart_data.h"

namespace quantscope::ui {

// The box of each series' entry. One series alone has none.
std::vector<QRectF> legend_boxes_of(const std::vector<Series>& series, const QFont& font, double width);
void draw_legend(QPainter& painter, const std::vector<Series>& series, const std::vector<QRectF>& boxes,
                 const QSet<QString>& hidden);
// Past the last where there is none.
std::size_t series_at(const std::vector<QRectF>& boxes, QPointF pixel);
// The keys 1 to 9 stand for the entries.
std::optional<std::size_t> series_for_key(const QKeyEvent& event);

}  // namespace quantscope::ui
