#pragma once

#include <memory>

#include "engine/core/tensor_source.h"

namespace quantscope {

// Opens a path, `text:...:PATH`, `hf:OWNER/NAME`, `random:...`, `sample` or `sample-lm`. A checkpoint's
// values are read only when they are needed. `seed` is for generated values.
std::shared_ptr<const TensorSource> open_source(const std::string& spec, std::uint64_t seed = 0);
// Also opens a config.json, or a model of which there is nothing else; see Catalog::lack_of_weights.
std::shared_ptr<const TensorSource> open_source_or_config(const std::string& spec, std::uint64_t seed = 0);

}  // namespace quantscope
