#include "engine/checkpoints/hub_cache.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "engine/checkpoints/model_folder.h"
#include "engine/core/error.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

namespace fs = std::filesystem;

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

// The same order of precedence as huggingface_hub.
fs::path cache_folder() {
  for (const auto& [variable, below] :
       {std::pair{"HF_HUB_CACHE", ""}, std::pair{"HUGGINGFACE_HUB_CACHE", ""}, std::pair{"HF_HOME", "hub"},
        std::pair{"XDG_CACHE_HOME", "huggingface/hub"}}) {
    std::string value = environment(variable);
    if (value.starts_with("~/")) value.replace(0, 1, environment("HOME"));
    if (!value.empty()) return fs::path(value) / below;
  }
  return fs::path(environment("HOME")) / ".cache/huggingface/hub";
}

bool is_name(const std::string& part) {
  constexpr std::string_view kAllowed = "abcdefghijklmnopqrstuvwxyz0123456789-_.";
  return !part.empty() && lower_case(part).find_first_not_of(kAllowed) == std::string::npos;
}

fs::path main_snapshot(const fs::path& model) {
  if (std::string revision; std::ifstream(model / "refs" / "main") >> revision)
    return model / "snapshots" / revision;
  // A download by commit leaves no reference.
  std::error_code ignored;
  const std::vector<fs::path> snapshots(fs::directory_iterator(model / "snapshots", ignored), {});
  return snapshots.size() == 1 ? snapshots.front() : fs::path();
}

bool has_weights(const fs::path& snapshot) {
  std::error_code ignored;
  return std::any_of(fs::directory_iterator(snapshot, ignored), {}, [](const fs::directory_entry& entry) {
    return may_hold_weights(entry.path().filename().string());
  });
}

}  // namespace

fs::path find_cached_model(const std::string& repository) {
  const std::vector<std::string> parts = split(repository, '/');
  if (parts.size() > 2 || !std::all_of(parts.begin(), parts.end(), is_name)) {
    throw Error(fmt::format("hf:{}: expected hf:OWNER/NAME, such as hf:openai-community/gpt2", repository));
  }
  fs::path snapshot = main_snapshot(cache_folder() / ("models--" + join(parts, "--")));
  if (!has_weights(snapshot)) {
    throw Error(
        fmt::format("hf:{0}: its weights are not in the cache at {1}; download them with: hf download {0} "
                    "--include '*.safetensors' --include '*.json'",
                    repository, cache_folder().string()));
  }
  return snapshot;
}

}  // namespace quantscope
