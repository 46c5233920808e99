#include "engine/io/checkpoint.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "engine/core/error.h"
#include "engine/core/text.h"
#include "engine/io/file_kind.h"
#include "engine/io/file_source.h"
#include "engine/io/model_json.h"
#include "engine/io/presets.h"

namespace quantscope {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kExtension = ".safetensors";
constexpr std::string_view kIndexExtension = ".safetensors.index.json";

bool is_present(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

// The names of all shards, from one such as model-00002-of-00003.safetensors; none for any other name.
std::vector<std::string> sibling_shards(const std::string& name) {
  if (!name.ends_with(kExtension)) return {};
  std::vector<std::string> parts = split(name.substr(0, name.size() - kExtension.size()), '-');
  if (parts.size() < 4 || parts[parts.size() - 2] != "of") return {};
  std::string& number = parts[parts.size() - 3];
  constexpr Count kMostShards = 99'999;
  const Count total = parse_count(parts.back()).value_or(0);
  if (parse_count(number).value_or(0) == 0 || total > kMostShards) return {};
  std::vector<std::string> names;
  for (Count i = 1, width = number.size(); i <= total; ++i) {
    number = fmt::format("{:0{}}", i, width);
    names.push_back(join(parts, "-").append(kExtension));
  }
  return names;
}

std::vector<Shard> open_indexed_shards(const fs::path& index, Catalog& catalog) {
  catalog.files.push_back(index);
  std::vector<Shard> shards;
  for (const auto& [name, listed] : read_shard_index(index)) {
    const fs::path path = index.parent_path() / name;
    if (!is_present(path)) throw Error(fmt::format("{}: shard {} is missing", index.string(), name));
    Shard& shard = shards.emplace_back(open_shard(path));
    std::set<std::string> unseen(listed.begin(), listed.end());
    const Count unlisted = std::erase_if(
        shard.tensors, [&](const StoredTensor& tensor) { return unseen.erase(tensor.info.name) == 0; });
    if (!unseen.empty()) {
      shard.file->fail(fmt::format("the index places tensor '{}' here, but it is missing", *unseen.begin()));
    }
    if (unlisted > 0) {
      catalog.notes.push_back(fmt::format("Left out {} of {} that the index does not place there.",
                                          counted(unlisted, "tensor"), name));
    }
  }
  return shards;
}

std::vector<std::string> names_ending_in(const fs::path& folder, std::string_view ending) {
  std::error_code failure;
  std::vector<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, failure)) {
    const std::string name = entry.path().filename().string();
    // macOS leaves a ._NAME beside each file that it copies.
    if (name.ends_with(ending) && !name.starts_with("._")) names.push_back(name);
  }
  if (failure) throw Error(fmt::format("{}: cannot read the folder: {}", folder.string(), failure.message()));
  std::sort(names.begin(), names.end(), natural_less);
  return names;
}

// In the order in which transformers looks: the single file, its index, then whatever else is there.
std::vector<Shard> open_folder_shards(const fs::path& folder, Catalog& catalog) {
  std::vector<std::string> names = names_ending_in(folder, kExtension);
  const std::vector<std::string> indexes = names_ending_in(folder, kIndexExtension);
  if (is_present(folder / "model.safetensors")) {
    if (names.size() > 1)
      catalog.notes.emplace_back("Opened model.safetensors, and not the other files beside it.");
    names = {"model.safetensors"};
  } else if (is_present(folder / "model.safetensors.index.json")) {
    return open_indexed_shards(folder / "model.safetensors.index.json", catalog);
  } else if (indexes.size() == 1) {
    return open_indexed_shards(folder / indexes.front(), catalog);
  }
  if (names.empty()) throw Error(fmt::format("{}: the folder has no safetensors files", folder.string()));

  std::vector<Shard> shards;
  for (const std::string& name : names) {
    for (const std::string& sibling : sibling_shards(name)) {
      if (!std::binary_search(names.begin(), names.end(), sibling, natural_less)) {
        throw Error(fmt::format("{}: shard {} is missing", folder.string(), sibling));
      }
    }
    shards.push_back(open_shard(folder / name));
  }
  return shards;
}

// A broken config must not keep the weights from opening.
void read_preset(const fs::path& folder, Catalog& catalog) {
  const fs::path config = folder / "config.json";
  if (!is_present(config)) return;
  catalog.files.push_back(config);
  try {
    catalog.preset = preset_for(read_model_type(config));
  } catch (const Error& failure) {
    catalog.notes.push_back(fmt::format("No presets apply, because of {}.", failure.what()));
  }
}

void note_what_the_folder_adds(const fs::path& file, Catalog& catalog) {
  if (const auto shards = sibling_shards(file.filename().string()); shards.size() > 1) {
    catalog.notes.push_back(
        fmt::format("This is one of {} shards; open its folder for the whole model.", shards.size()));
    return;
  }
  Catalog of_folder;
  read_preset(file.parent_path(), of_folder);
  if (!of_folder.preset.empty()) {
    catalog.notes.push_back(
        fmt::format("Open this file's folder to apply the {} preset.", of_folder.preset.model_type));
  }
}

}  // namespace

std::unique_ptr<TensorSource> open_checkpoint(const fs::path& path, const std::string& label) {
  Catalog catalog{.label = label};
  std::vector<Shard> shards;
  if (std::error_code ignored; fs::is_directory(path, ignored)) {
    shards = open_folder_shards(path, catalog);
    read_preset(path, catalog);
  } else if (detect_kind(InputFile(path)) == FileKind::json) {
    shards = open_indexed_shards(path, catalog);
    read_preset(path.parent_path(), catalog);
  } else {
    shards.push_back(open_shard(path));
    note_what_the_folder_adds(path, catalog);
  }
  return make_file_source(std::move(shards), std::move(catalog));
}

}  // namespace quantscope
