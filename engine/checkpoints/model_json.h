// The JSON files that come with a model.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "engine/core/tensor_info.h"

namespace quantscope {

// From a shard's file name to the tensors that the index places in it. No name leads out of the folder.
std::map<std::string, std::vector<std::string>> read_shard_index(const std::filesystem::path& path);

// What a config.json says, as far as it does.
struct ModelConfig {
  std::string model_type;
  bool ties_embeddings = false;
  Shape fp8_block;  // the weights that share a scale
};

ModelConfig read_model_config(const std::filesystem::path& path);

}  // namespace quantscope
