// The backend that defines the correct results.
#pragma once

#include "engine/backends/backend.h"

namespace quantscope {

// Returns the backend of plain scalar loops over engine/math. The other backends are tested against it.
const Backend& reference_backend();

}  // namespace quantscope
