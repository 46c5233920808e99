#pragma once

#include <memory>

#include "engine/core/tensor_source.h"

namespace quantscope {

// A path, `hf:OWNER/NAME`, `random:...` or `sample`. Only headers are read. `seed` is for generated values.
std::shared_ptr<const TensorSource> open_source(const std::string& spec, std::uint64_t seed = 0);

// False for the forms that name no path.
bool is_path_spec(const std::string& spec);

}  // namespace quantscope
