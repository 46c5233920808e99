#pragma once

#include "engine/backends/backend.h"

namespace quantscope {

// Plain scalar loops over engine/math. The other backends are held to it.
const Backend& reference_backend();

}  // namespace quantscope
