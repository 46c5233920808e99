// The backend that runs on the processor's vector units.
#pragma once

#include <vector>

#include "engine/backends/backend.h"

namespace quantscope {

// Returns the backend that uses Highway, at the widest vector target that this processor has.
const Backend& cpu_backend();

// Returns that target's name, such as "AVX2".
std::string widest_vector_target();

// Returns one backend for each vector target that this processor has, the widest first.
const std::vector<std::unique_ptr<Backend>>& cpu_backends_by_target();

}  // namespace quantscope
