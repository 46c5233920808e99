// Cuts shapes off at a box. An SVG file could ask its viewer to, but not every viewer does.
#pragma once

#include "engine/results/plot_layout.h"

namespace quantscope {

// Returns the stretches of a line that lie within the box.
std::vector<std::vector<Point>> clipped_line(const std::vector<Point>& points,
                                             const TradeOffLayout::Box& box);
std::vector<Point> clipped_polygon(std::vector<Point> points, const TradeOffLayout::Box& box);

}  // namespace quantscope
