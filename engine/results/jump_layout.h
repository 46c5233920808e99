// Lays out lines with jumps, for the window and for SVG alike. All positions are in pixels.
#pragma once

#include "engine/results/plot_layout.h"

namespace quantscope {

// Lines that coincide take turns in stripes, and marks that coincide share a circle.
struct JumpLayout {
  struct Segment {
    Point from;
    Point to;
  };
  struct Stroke {
    const Series* series;
    std::vector<Segment> segments;
    double width = 1;
    double opacity = 1;
    bool is_dotted = false;
    bool is_unbroken = false;  // Each segment starts where the one before it ends.

    // Returns the corners of an unbroken stroke.
    [[nodiscard]] std::vector<Point> polyline() const;
  };
  // A filled sector is the value at the jump, and a hollow one is a limit that is not reached.
  struct Sector {
    const Series* series;
    bool is_filled;
  };
  // A circle of equal sectors, which go anticlockwise from the top.
  struct Mark {
    Point centre;
    double radius;
    std::vector<Sector> sectors;
  };

  std::vector<Stroke> strokes;  // In the order of drawing.
  std::vector<Mark> marks;
};

// The layout points to the series, which must outlive it.
JumpLayout lay_out_jumps(const std::vector<const Series*>& lines, const TradeOffLayout::Box& area,
                         const std::function<Point(Point)>& to_pixel);

}  // namespace quantscope
