#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace quantscope {

// Takes OWNER/NAME[@REVISION][/SUBFOLDER], and returns that folder or file in the local Hugging Face cache.
// Nothing is downloaded: if the weights are not there, the error gives the command that fetches them.
std::filesystem::path find_cached_model(const std::string& spec);
// Returns the same place whatever it holds, or an empty path if that revision is not in the cache.
std::filesystem::path place_in_cache(const std::string& spec);
// Returns the arguments of each call of the program `hf` that fetches those weights. There are no calls if
// all the weights are in the cache already, or if the spec names no model.
std::vector<std::vector<std::string>> download_calls(const std::string& spec);

// Returns the specs of the models whose weights are in the cache, in order. Each GGUF file has its own.
std::vector<std::string> cached_models();

}  // namespace quantscope
