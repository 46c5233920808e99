// The JSON files that come with a model.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace quantscope {

// From a shard's file name to the tensors that the index places in it. No name leads out of the folder.
std::map<std::string, std::vector<std::string>> read_shard_index(const std::filesystem::path& path);

// The `model_type` of a config.json, or nothing.
std::string read_model_type(const std::filesystem::path& path);

}  // namespace quantscope
