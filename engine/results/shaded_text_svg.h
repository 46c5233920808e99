#pragma once

#include "engine/results/figure_style.h"

namespace quantscope {

// Draws the first lines of the text in a font of fixed width, and says so if there are more.
std::string shaded_text_svg(const Figure& figure, const FigureStyle& style, const ShadedText& text);

}  // namespace quantscope
