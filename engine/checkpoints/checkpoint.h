#pragma once

#include <memory>

#include "engine/core/spec.h"
#include "engine/core/tensor_source.h"

namespace quantscope {

// A file of any kind, an index of shards, or a model's folder.
std::unique_ptr<TensorSource> open_checkpoint(const std::filesystem::path& path, const std::string& label);

std::unique_ptr<TensorSource> open_text_table(const std::filesystem::path& path, const OptionValues& options,
                                              const std::string& label);

}  // namespace quantscope
