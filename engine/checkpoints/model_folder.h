// Finds the files in a folder that hold a model's weights.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "engine/core/notice.h"

namespace quantscope {

// True if the path exists. It never throws.
bool is_present(const std::filesystem::path& path);

// Takes a name such as model-00002-of-00003.safetensors, and returns the names of all its shards, in order.
// Returns nothing for any other name.
std::vector<std::string> sibling_shards(const std::string& name);

// Returns the names of the files of weights, or the name of their index. Throws if the folder holds no model
// or several.
std::vector<std::string> model_files_in(const std::filesystem::path& folder, Notices& notes);

// Returns whether a path that a file gives relative to its own folder is absolute, or climbs out of it.
bool leads_outside(const std::filesystem::path& relative);

// Returns whether may_hold_weights() is true of any file in the folder.
bool holds_weight_files(const std::filesystem::path& folder);

// Judges by the file's name alone.
bool may_hold_weights(const std::string& name);

}  // namespace quantscope
