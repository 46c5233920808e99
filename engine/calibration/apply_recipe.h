#pragma once

#include "engine/backends/execution.h"
#include "engine/checkpoints/layouts/writer.h"

namespace quantscope {

// Quantizes each tensor of the source as the recipe says, and streams it to the writer in the form that the
// writer's sink asks for. Writer::begin() must have been called. Memory use does not grow with the size of a
// tensor. What a CalibratedSource has packed already is copied. Returns warnings of values that could not be
// written in the usual way.
Notices apply_recipe(const TensorSource& source, const Recipe& recipe, const Writer& writer,
                     Execution& execution);

}  // namespace quantscope
