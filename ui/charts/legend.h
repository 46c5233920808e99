// The row of names above a chart.
#pragma once

#include <QKeyEvent>
#include <QPainter>

#include "ui/charts/plot.h"

namespace quantscope::ui {

// Returns the box of each series' entry, in pixels. A chart with one series has no legend.
std::vector<QRectF> legend_boxes_of(const std::vector<Series>& series, const QFont& font, double width);
void draw_legend(QPainter& painter, const std::vector<Series>& series, const std::vector<QRectF>& boxes,
                 const SeriesNames& hidden);
// Returns the entry under a pixel, or an index past the last entry when there is none.
std::size_t series_at(const std::vector<QRectF>& boxes, QPointF pixel);
// The keys 1 to 9 stand for the entries.
std::optional<std::size_t> series_for_key(const QKeyEvent& event);

}  // namespace quantscope::ui
