// Reads the JSON files that come with a model.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "engine/core/model_settings.h"
#include "engine/core/tensor_info.h"

namespace quantscope {

// Returns the tensors that the index places in each shard, by the shard's file name. Throws if a name leads
// out of the index's folder.
std::map<std::string, std::vector<std::string>> read_shard_index(const std::filesystem::path& path);

// The settings that we use from a config.json. Those that it lacks keep these defaults.
struct ModelConfig {
  std::string model_type;
  bool ties_embeddings = false;
  Shape fp8_block;         // the shape of a block of FP8 weights that share a scale
  ModelSettings settings;  // all of them, for the catalog
};

ModelConfig read_model_config(const std::filesystem::path& path);

}  // namespace quantscope
