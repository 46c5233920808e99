// The styles of saved figures, as a workspace stores them.
#pragma once

#include "engine/io/json/json_fields.h"
#include "engine/results/figure_style.h"

namespace quantscope {

Json figure_styles_json(const FigureStyles& styles);
FigureStyles read_figure_styles(const std::vector<JsonFields>& entries);

}  // namespace quantscope
