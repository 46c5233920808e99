// Paints the lines with jumps that engine/results/jump_layout.h lays out.
#pragma once

#include <QPainter>

#include "engine/results/plot_layout.h"

namespace quantscope::ui {

void draw_jumping_lines(QPainter& painter, const QRectF& area, const std::vector<const Series*>& lines,
                        const std::function<QPointF(Point)>& to_pixel);

}  // namespace quantscope::ui
