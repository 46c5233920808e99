// Each of these adds one subject to the module quantscope._engine, which _engine.pyi describes.
#pragma once

#include "app/python/calls.h"

namespace quantscope::python {

void bind_commands(nb::module_& module);
void bind_rounding(nb::module_& module);
void bind_training(nb::module_& module);

}  // namespace quantscope::python
