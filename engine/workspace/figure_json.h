// A figure within a workspace's file.
#pragma once

#include "engine/io/json/json_writer.h"
#include "engine/results/figure.h"

namespace quantscope {

void write_figure(JsonWriter& out, const Figure& figure);
// Returns nothing unless the parts of the figure agree with each other, so that it can be drawn.
std::optional<Figure> read_figure(const Json& object);

}  // namespace quantscope
