// Lines with jumps. A filled mark is the value at the jump, and a hollow one a limit that is not reached.
#pragma once

#include <QPainter>

#include "engine/results/plot_layout.h"

namespace quantscope::ui {

// Lines that coincide take turns in stripes, and marks that coincide share a circle.
void draw_jumping_lines(QPainter& painter, const QRectF& area, const std::vector<const Series*>& lines,
                        const std::function<QPointF(Point)>& to_pixel);

}  // namespace quantscope::ui
