// Draws figures with no display and no Qt.
#pragma once

#include "engine/results/figure_style.h"

namespace quantscope {

// Returns a whole SVG file, in light colours, with the figure's title and caption above the plot. Series
// differ in their marks or their hatching too, so that they can be told apart in greyscale.
std::string svg_of(const Figure& figure, const FigureStyle& style = {});

// Escapes text for HTML or XML. Control characters and bytes that are not UTF-8 become visible escapes.
std::string escaped_markup(std::string_view text);

}  // namespace quantscope
