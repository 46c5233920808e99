// Models whose weights lie in several subfolders, such as diffusion pipelines and sentence transformers.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "engine/core/tensor_source.h"

namespace quantscope {

// Returns the subfolders with weights that the folder's model_index.json or modules.json lists, where an
// empty name stands for the folder itself. Returns nothing if the path is not a folder of several parts. It
// notes in `catalog` what it read, and any part whose weights are missing.
std::vector<std::string> part_folders_in(const std::filesystem::path& folder, Catalog& catalog);

struct ModelPart {
  std::string folder;
  std::unique_ptr<TensorSource> source;
};

// Makes one source of the parts. Each tensor's name begins with its part's folder and a dot.
std::unique_ptr<TensorSource> join_parts(std::vector<ModelPart> parts, Catalog catalog);

}  // namespace quantscope
