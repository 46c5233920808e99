#include "engine/checkpoints/checkpoint.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "engine/checkpoints/file_source.h"
#include "engine/checkpoints/model_folder.h"
#include "engine/checkpoints/model_json.h"
#include "engine/checkpoints/model_parts.h"
#include "engine/checkpoints/presets.h"
#include "engine/checkpoints/trainer_folder.h"
#include "engine/core/error.h"
#include "engine/core/text.h"
#include "engine/io/gguf/gguf_file.h"
#include "engine/io/readers.h"
#include "engine/io/text/text_file.h"

namespace quantscope {
namespace {

namespace fs = std::filesystem;

Shard open_shard(const fs::path& path) {
  const auto file = std::make_shared<const InputFile>(path);
  const FileKind kind = detect_kind(*file);
  return decode_shard(read_shard(file, kind), kind);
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
    if (!unseen.empty())
      shard.file->fail(fmt::format("the index places tensor '{}' here, but it is missing", *unseen.begin()));
    if (unlisted > 0)
      catalog.notes.emplace_back(fmt::format("Left out {} of {} that the index does not place there.",
                                             counted(unlisted, "tensor"), name));
  }
  return shards;
}

std::vector<Shard> open_gguf_parts(const SharedFile& given, ModelSettings& settings) {
  GgufFile own = read_gguf(given);
  std::vector<Shard> shards;
  const std::vector<std::string> names = sibling_shards(given->path().filename().string());
  if (own.parts > 1 && names.size() != own.parts)
    given->fail(fmt::format(
        "this is one of {0} parts, which are found by their names; name them as in NAME-00001-of-{0:05}.gguf",
        own.parts));
  for (Count part = 0; own.parts > 1 && part < own.parts; ++part) {
    const fs::path path = given->path().parent_path() / names[part];
    if (!is_present(path))
      given->fail(
          fmt::format("part {} is missing; put all {} parts into one folder", names[part], own.parts));
    const auto file = std::make_shared<const InputFile>(path);
    if (detect_kind(*file) != FileKind::gguf) file->fail("this part is not a GGUF file; download it again");
    GgufFile found = read_gguf(file);
    if (found.part != part || found.parts != own.parts)
      file->fail(fmt::format("its name does not fit: it is part {} of {}", found.part + 1, found.parts));
    settings.merge(found.settings);
    // A weight's scale may lie in another part, so all tensors are decoded with the first.
    shards.push_back({file});
    std::ranges::move(found.shard.tensors, std::back_inserter(shards.front().tensors));
    check_tensor_count(*file, shards.front().tensors.size());
  }
  settings.merge(own.settings);
  if (shards.empty()) shards.push_back(std::move(own.shard));
  shards.front() = decode_shard(std::move(shards.front()), FileKind::gguf);
  return shards;
}

std::unique_ptr<TensorSource> open_model(const fs::path& folder, std::vector<Shard> shards, Catalog catalog) {
  const ModelConfig config = config_beside(folder, catalog);
  catalog.preset = preset_for(config, shards);
  add_trainer_optimizer(folder, shards, catalog.notes);
  catalog.folder = folder / ".";
  catalog.is_folder = true;
  catalog.ties_embeddings = config.ties_embeddings;
  return make_file_source(std::move(shards), std::move(catalog), config);
}

std::unique_ptr<TensorSource> open_one_file(const SharedFile& file, FileKind kind, Catalog catalog) {
  Catalog of_folder;
  const ModelConfig config = config_beside(file->path().parent_path(), of_folder);
  const std::string name = file->path().filename().string();
  if (const auto shards = sibling_shards(name); shards.size() > 1) {
    catalog.notes.emplace_back(
        NoticeKind::incomplete,
        fmt::format("This is one of {} shards; open its folder for the whole model.", shards.size()));
  } else if (!preset_for(config).empty() && kind != FileKind::npy && !name.starts_with("optimizer.")) {
    catalog.notes.emplace_back(
        fmt::format("Open this file's folder to apply the {} preset.", config.model_type));
  }
  if (!of_folder.files.empty()) catalog.folder = file->path().parent_path() / ".";
  std::vector<Shard> shards;
  shards.push_back(decode_shard(read_shard(file, kind), kind));
  return make_file_source(std::move(shards), std::move(catalog), config);
}

std::unique_ptr<TensorSource> open_one_model(const fs::path& path, const std::string& label) {
  Catalog catalog{.label = label};
  std::error_code ignored;
  const bool is_folder = fs::is_directory(path, ignored);
  const std::vector<std::string> names =
      is_folder ? model_files_in(path, catalog.notes) : std::vector<std::string>();
  const auto first = std::make_shared<const InputFile>(is_folder ? path / names.front() : path);
  const FileKind kind = detect_kind(*first);
  catalog.is_gguf = kind == FileKind::gguf;
  // A converter has renamed and laid out a GGUF file's tensors anew, so no preset fits them.
  if (kind == FileKind::gguf) {
    std::vector<Shard> parts = open_gguf_parts(first, catalog.settings);
    return make_file_source(std::move(parts), std::move(catalog));
  }
  if (kind == FileKind::text && !is_folder) return open_text_table(path, {}, label);
  if (kind != FileKind::json && !is_folder) return open_one_file(first, kind, std::move(catalog));
  std::vector<Shard> shards;
  if (kind == FileKind::json) shards = open_indexed_shards(first->path(), catalog);
  for (std::size_t i = 0; kind != FileKind::json && i < names.size(); ++i)
    shards.push_back(open_shard(path / names[i]));
  return open_model(first->path().parent_path(), std::move(shards), std::move(catalog));
}

}  // namespace

std::unique_ptr<TensorSource> open_checkpoint(const fs::path& path, const std::string& label) {
  Catalog whole{.label = label};
  const std::vector<std::string> folders = part_folders_in(path, whole);
  if (folders.empty()) return open_one_model(path, label);
  std::vector<ModelPart> parts;
  parts.reserve(folders.size());
  for (const std::string& folder : folders) parts.push_back({folder, open_one_model(path / folder, label)});
  return join_parts(std::move(parts), std::move(whole));
}

std::unique_ptr<TensorSource> open_text_table(const fs::path& path, const OptionValues& options,
                                              const std::string& label) {
  return make_file_source({read_text_table(std::make_shared<const InputFile>(path), options)},
                          {.label = label, .is_text = true});
}

}  // namespace quantscope
