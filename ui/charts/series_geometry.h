// From a series to the few points that must be drawn.
#pragma once

#include <QList>
#include <QSizeF>
#include <span>

#include "ui/charts/chart_data.h"

namespace quantscope::ui {

// The points within the span, and one more on each side so that a line runs to the edge.
std::span<const QPointF> visible_part(std::span<const QPointF> points, Span x);

// The lowest and the highest point of each column of pixels, in order: no spike is lost.
QList<QPointF> reduce_to_width(std::span<const QPointF> points, Span x, double pixels);

// One point for each small square that holds any: a cloud keeps its shape. The points are in pixels.
QList<QPointF> thin_out(const QList<QPointF>& pixels, QSizeF area);

// The outline of bars that rise from the floor.
QList<QPointF> bar_outline(std::span<const QPointF> tops, double width, double floor);

// Null when there are no points.
const QPointF* nearest_in_x(std::span<const QPointF> points, double x);

}  // namespace quantscope::ui
