#pragma once

#include <filesystem>
#include <string>

namespace quantscope {

// Takes OWNER/NAME[@REVISION][/SUBFOLDER], and returns that folder or file in the local Hugging Face cache.
// Nothing is downloaded: if the weights are not there, the error gives the command that fetches them.
std::filesystem::path find_cached_model(const std::string& spec);
// Returns the same place whatever it holds, or an empty path if that revision is not in the cache.
std::filesystem::path place_in_cache(const std::string& spec);

}  // namespace quantscope
