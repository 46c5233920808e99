#pragma once

#include <memory>

#include "engine/core/spec.h"
#include "engine/core/tensor_source.h"

namespace quantscope {

// Opens a file of any supported kind, an index of shards, or a model's folder. `label` names it to the user.
std::unique_ptr<TensorSource> open_checkpoint(const std::filesystem::path& path, const std::string& label);

// Opens a table of numbers in a text file, with the options of a `text:` spec.
std::unique_ptr<TensorSource> open_text_table(const std::filesystem::path& path, const OptionValues& options,
                                              const std::string& label);

}  // namespace quantscope
