// A figure within a workspace's file.
#pragma once

#include "engine/io/json/json_fields.h"
#include "engine/results/figure.h"

namespace quantscope {

Json figure_json(const Figure& figure);
// Throws unless the parts of the figure agree with each other, so that it can be drawn.
Figure read_figure(const JsonFields& fields);

}  // namespace quantscope
