#pragma once

#include <filesystem>
#include <string>

namespace quantscope {

// Returns the folder of a model's main revision in the local Hugging Face cache. Nothing is downloaded: if
// the weights are not there, the error gives the command that fetches them.
std::filesystem::path find_cached_model(const std::string& repository);

}  // namespace quantscope
