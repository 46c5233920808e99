#pragma once

#include <memory>

#include "engine/core/tensor_source.h"

namespace quantscope {

// A safetensors file, an index of shards, or a model's folder.
std::unique_ptr<TensorSource> open_checkpoint(const std::filesystem::path& path, const std::string& label);

}  // namespace quantscope
