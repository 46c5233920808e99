// Reads the JSON files that come with a model.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "engine/checkpoints/quantization_config.h"
#include "engine/core/model_settings.h"
#include "engine/core/tensor_info.h"
#include "engine/core/tensor_source.h"

namespace quantscope {

// Returns the tensors that the index places in each shard, by the shard's file name. Throws if a name leads
// out of the index's folder.
std::map<std::string, std::vector<std::string>> read_shard_index(const std::filesystem::path& path);

// Reads a JSON object that Python wrote, which may hold NaN and Infinity.
Json read_config_json(const std::filesystem::path& path);

// The settings that we use from a config.json. Those that it lacks keep these defaults.
struct ModelConfig {
  std::string model_type;
  std::string text_model_type;  // that of its text_config, if it also takes images or sound
  bool ties_embeddings = false;
  Count hidden_size = 0;
  QuantizationConfig quantization;
  ModelSettings settings;  // all of them, for the catalog
};

ModelConfig read_model_config(const std::filesystem::path& path);
// Parses text that came from `file`, which errors name.
ModelConfig parse_model_config(const std::string& json, const InputFile& file);

// Reads the folder's config.json, and any other file in which a library records its quantization. It adds the
// files that it read to `catalog`. A broken config must not keep the weights from opening, so it only gets a
// note there.
ModelConfig config_beside(const std::filesystem::path& folder, Catalog& catalog);

}  // namespace quantscope
