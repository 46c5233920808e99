// Which files of a folder are the model.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "engine/core/notice.h"

namespace quantscope {

bool is_present(const std::filesystem::path& path);

// The names of all shards, from one such as model-00002-of-00003.safetensors; none for any other name.
std::vector<std::string> sibling_shards(const std::string& name);

// Files of weights, or one index of them. Throws when there are none, or several models.
std::vector<std::string> model_files_in(const std::filesystem::path& folder, Notices& notes);

// By its name alone.
bool may_hold_weights(const std::string& name);

}  // namespace quantscope
