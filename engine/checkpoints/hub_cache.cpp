#include "engine/checkpoints/hub_cache.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "engine/checkpoints/model_folder.h"
#include "engine/core/error.h"
#include "engine/core/option_fields.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

namespace fs = std::filesystem;

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

// Replaces $NAME and ${NAME} as Python's expandvars does, which leaves a variable that is not set as it is.
std::string with_variables_expanded(std::string text) {
  constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyz0123456789_";
  for (std::size_t at = text.find('$'); at != std::string::npos; at = text.find('$', at)) {
    const std::size_t braces = text[at + 1] == '{' ? 1 : 0;
    const std::size_t end = braces > 0
                                ? text.find('}', at)
                                : std::min(lower_case(text).find_first_not_of(kLetters, at + 1), text.size());
    const char* value = end != std::string::npos
                            ? std::getenv(text.substr(at + 1 + braces, end - at - 1 - braces).c_str())
                            : nullptr;
    if (value != nullptr) text.replace(at, end + braces - at, value);
    at += value != nullptr ? std::string_view(value).size() : 1;
  }
  return text;
}

// The same order of precedence as huggingface_hub.
fs::path cache_folder() {
  for (const auto& [variable, below] :
       {std::pair{"HF_HUB_CACHE", ""}, std::pair{"HUGGINGFACE_HUB_CACHE", ""}, std::pair{"HF_HOME", "hub"},
        std::pair{"XDG_CACHE_HOME", "huggingface/hub"}}) {
    std::string value = environment(variable);
    if (value.starts_with("~/")) value.replace(0, 1, environment("HOME"));
    if (!value.empty()) return fs::path(with_variables_expanded(value)) / below;
  }
  return fs::path(environment("HOME")) / ".cache/huggingface/hub";
}

bool is_name(const std::string& part) {
  constexpr std::string_view kAllowed = "abcdefghijklmnopqrstuvwxyz0123456789-_.";
  return !part.empty() && lower_case(part).find_first_not_of(kAllowed) == std::string::npos;
}

// The parts of a spec. A revision may contain slashes, as refs/pr/1 does, so the cache decides where it ends.
struct HubSpec {
  std::string repository;
  std::string revision;  // empty for the main one
  fs::path inner;

  [[nodiscard]] fs::path model_folder() const {
    return cache_folder() / ("models--" + join(split(repository, '/'), "--"));
  }
};

HubSpec parse_hub_spec(const std::string& spec) {
  const std::size_t owner_end = spec.find_first_of("/@");
  const std::size_t end = owner_end == std::string::npos || spec[owner_end] == '@'
                              ? owner_end
                              : spec.find_first_of("/@", owner_end + 1);
  HubSpec parsed{spec.substr(0, end)};
  const std::string rest = end == std::string::npos ? "" : spec.substr(end + 1);
  const bool has_revision = end != std::string::npos && spec[end] == '@';
  if (!std::ranges::all_of(split(parsed.repository, '/'), is_name) || leads_outside(rest) ||
      (has_revision && rest.empty()))
    throw Error(fmt::format(
        "hf:{}: expected hf:OWNER/NAME[@REVISION][/SUBFOLDER], such as hf:openai-community/gpt2", spec));
  std::error_code ignored;
  for (const fs::path& part : fs::path(rest)) {
    const bool continues_revision =
        has_revision &&
        (parsed.revision.empty() || parsed.revision == "refs" || parsed.revision == "refs/pr" ||
         fs::is_directory(parsed.model_folder() / "refs" / parsed.revision, ignored));
    if (continues_revision) {
      parsed.revision = (fs::path(parsed.revision) / part).string();
    } else {
      parsed.inner /= part;
    }
  }
  return parsed;
}

// Returns an empty path if the revision is not in the cache.
fs::path snapshot_of(const HubSpec& spec) {
  const fs::path model = spec.model_folder();
  if (std::string commit;
      std::ifstream(model / "refs" / (spec.revision.empty() ? "main" : spec.revision)) >> commit)
    return model / "snapshots" / commit;
  // A download by commit leaves no reference.
  std::error_code ignored;
  std::vector<fs::path> snapshots(fs::directory_iterator(model / "snapshots", ignored), {});
  std::erase_if(snapshots,
                [&](const fs::path& path) { return !path.filename().string().starts_with(spec.revision); });
  return snapshots.size() == 1 ? snapshots.front() : fs::path();
}

// The weights of a pipeline lie in its subfolders.
bool has_cached_weights(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) || holds_weight_files(path) ||
         std::any_of(fs::directory_iterator(path, ignored), {},
                     [](const fs::directory_entry& entry) { return holds_weight_files(entry.path()); });
}

Words download_command(const HubSpec& spec) {
  Words arguments = {"download", spec.repository};
  if (!spec.revision.empty()) arguments.insert(arguments.end(), {"--revision", spec.revision});
  return arguments;
}

std::string weights_pattern(const HubSpec& spec) {
  std::string name = spec.inner.filename().string();
  if (!may_hold_weights(name)) return spec.inner / "*.safetensors";
  if (!sibling_shards(name).empty()) {
    const std::size_t end = name.rfind("-of-");
    const std::size_t start = name.rfind('-', end - 1) + 1;
    name.replace(start, end - start, "*");
  }
  return spec.inner.parent_path() / name;
}

// A download that was interrupted leaves some shards out.
bool lacks_shards(const fs::path& path) {
  const auto lacks_siblings = [](const fs::path& file) {
    return !std::ranges::all_of(sibling_shards(file.filename().string()), [&](const std::string& name) {
      return is_present(file.parent_path() / name);
    });
  };
  std::error_code ignored;
  return lacks_siblings(path) || std::any_of(fs::directory_iterator(path, ignored), {}, lacks_siblings);
}

}  // namespace

fs::path place_in_cache(const std::string& spec) {
  const HubSpec parsed = parse_hub_spec(spec);
  const fs::path snapshot = snapshot_of(parsed);
  return parsed.inner.empty() || snapshot.empty() ? snapshot : snapshot / parsed.inner;
}

fs::path find_cached_model(const std::string& spec) {
  if (fs::path path = place_in_cache(spec); !path.empty() && has_cached_weights(path)) return path;
  const HubSpec parsed = parse_hub_spec(spec);
  Words arguments = download_command(parsed);
  arguments.insert(arguments.end(), {"--include", weights_pattern(parsed), "--include", "*.json"});
  for (std::string& argument : arguments) argument = shell_quote(argument);
  throw Error(fmt::format("hf:{}: its weights are not in the cache at {}; download them with: hf {}", spec,
                          cache_folder().string(), join(arguments, " ")));
}

std::vector<Words> download_calls(const std::string& spec) {
  try {
    const fs::path path = place_in_cache(spec);
    // The program would take such a name for an option.
    if (spec.starts_with('-') || (!path.empty() && has_cached_weights(path) && !lacks_shards(path)))
      return {};
    // Before version 1, the program heeds only its last pattern.
    const HubSpec parsed = parse_hub_spec(spec);
    std::vector<Words> calls(2, download_command(parsed));
    calls[0].insert(calls[0].end(), {"--include", "*.json"});
    calls[1].insert(calls[1].end(), {"--include", weights_pattern(parsed)});
    return calls;
  } catch (const Error&) {
    return {};
  }
}

Words cached_models() {
  constexpr std::string_view kPrefix = "models--";
  Words specs;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(cache_folder(), ignored)) {
    std::string name = entry.path().filename().string();
    if (!name.starts_with(kPrefix) || !is_name(name)) continue;
    name.erase(0, kPrefix.size());
    if (const std::size_t at = name.find("--"); at != std::string::npos) name.replace(at, 2, "/");
    const fs::path snapshot = snapshot_of({name});
    if (snapshot.empty() || !has_cached_weights(snapshot)) continue;
    const std::size_t listed = specs.size();
    bool has_other_weights = false;
    for (const fs::directory_entry& file : fs::directory_iterator(snapshot, ignored)) {
      const std::string file_name = file.path().filename().string();
      const Words shards = sibling_shards(file_name);
      if (!file_name.ends_with(".gguf")) {
        has_other_weights = has_other_weights || may_hold_weights(file_name);
      } else if (shards.empty() || shards.front() == file_name) {
        specs.push_back(fmt::format("hf:{}/{}", name, file_name));
      }
    }
    if (has_other_weights || specs.size() == listed) specs.push_back("hf:" + name);
  }
  std::ranges::sort(specs, {}, [](const std::string& spec) { return lower_case(spec); });
  return specs;
}

}  // namespace quantscope
