// A model whose weights are not there, described by its config.json alone.
#pragma once

#include <memory>

#include "engine/core/tensor_source.h"

namespace quantscope {

// Returns the config if the path is one, or is a folder that has one and no weights. Otherwise it is empty.
std::filesystem::path lone_config_at(const std::filesystem::path& path);

// Lists the tensors that transformers would make, all unread. Throws if a size is missing.
std::unique_ptr<TensorSource> open_config(const std::filesystem::path& config, const std::string& label,
                                          std::string lack_of_weights);

}  // namespace quantscope
