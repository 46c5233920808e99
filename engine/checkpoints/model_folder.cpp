#include "engine/checkpoints/model_folder.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <functional>

#include <set>
#include "engine/core/error.h"
#include "engine/core/text.h"
#include "engine/io/file_kind.h"
#include "engine/io/torch/distributed_checkpoint.h"

namespace quantscope {
namespace {

namespace fs = std::filesystem;
using FileNames = std::vector<std::string>;

FileNames names_in_folder(const fs::path& folder) {
  std::error_code failure;
  FileNames names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, failure)) {
    // macOS leaves a ._NAME beside each file that it copies.
    if (const std::string name = entry.path().filename().string(); !name.starts_with("._"))
      names.push_back(name);
  }
  if (failure) throw Error(fmt::format("{}: cannot read the folder: {}", folder.string(), failure.message()));
  std::ranges::sort(names, natural_less);
  return names;
}

FileNames ending_in(FileNames names, std::string_view ending) {
  std::erase_if(names, [&](const std::string& name) { return !name.ends_with(ending); });
  return names;
}

// A variant holds the same weights in another precision, under a name such as NAME.fp16.safetensors.
void drop_variants(FileNames& names, Notices& notes) {
  const auto names_variant = [](const std::string& name) {
    constexpr std::array kVariants = {"fp16", "fp32", "bf16", "fp8", "ema", "non_ema", "ema_only"};
    return std::ranges::any_of(kVariants, [&](const char* variant) {
      return glob_matches(fmt::format("*.{}[.-]*", variant), name);
    });
  };
  const auto stem = [](const std::string& name) { return name.substr(0, name.find_first_of(".-")); };
  std::set<std::string> plain_stems;
  for (const std::string& name : names) {
    if (may_hold_weights(name) && !names_variant(name)) plain_stems.insert(stem(name));
  }
  FileNames variants;
  std::erase_if(names, [&](const std::string& name) {
    const bool is_variant = names_variant(name) && plain_stems.contains(stem(name));
    if (is_variant && may_hold_weights(name)) variants.push_back(name);
    return is_variant;
  });
  if (!variants.empty()) notes.emplace_back("Left out the variant " + some_of(variants) + ".");
}

[[noreturn]] void fail_without_weights(const fs::path& folder, FileNames names) {
  std::erase_if(names, [&](const std::string& name) { return !holds_weight_files(folder / name); });
  throw Error(fmt::format("{}: the folder has no safetensors, PyTorch, GGUF, ONNX or NumPy files{}",
                          folder.string(),
                          names.empty() ? "" : "; open one of its subfolders: " + some_of(names)));
}

bool is_of_known_kind(const fs::path& path) {
  try {
    detect_kind(InputFile(path));
    return true;
  } catch (const Error&) {
    return false;
  }
}

void require_all_shards(const fs::path& folder, const FileNames& names) {
  for (const std::string& name : names) {
    for (const std::string& sibling : sibling_shards(name)) {
      if (!std::ranges::binary_search(names, sibling, natural_less))
        throw Error(fmt::format("{}: shard {} is missing", folder.string(), sibling));
    }
  }
}

}  // namespace

bool is_present(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

std::vector<std::string> sibling_shards(const std::string& name) {
  const std::size_t dot = std::min(name.rfind('.'), name.size());
  std::vector<std::string> parts = split(name.substr(0, dot), '-');
  if (parts.size() < 4 || parts[parts.size() - 2] != "of") return {};
  std::string& number = parts[parts.size() - 3];
  constexpr Count kMostShards = 99'999;
  const Count total = parse_count(parts.back()).value_or(0);
  if (parse_count(number).value_or(0) == 0 || total > kMostShards) return {};
  std::vector<std::string> names;
  for (Count i = 1, width = number.size(); i <= total; ++i) {
    number = fmt::format("{:0{}}", i, width);
    names.push_back(join(parts, "-") + name.substr(dot));
  }
  return names;
}

bool leads_outside(const fs::path& relative) {
  return relative.is_absolute() || std::find(relative.begin(), relative.end(), "..") != relative.end();
}

bool holds_weight_files(const fs::path& folder) {
  std::error_code ignored;
  return std::any_of(fs::directory_iterator(folder, ignored), {}, [](const fs::directory_entry& entry) {
    const fs::path ending = entry.path().extension();
    return may_hold_weights(entry.path().filename().string()) || ending == ".onnx" || ending == ".distcp";
  });
}

bool may_hold_weights(const std::string& name) {
  constexpr std::array kEndings = {".safetensors", ".gguf", ".bin", ".pt", ".pth", ".ckpt", ".npz", ".npy"};
  // What trainers and converters leave beside the model.
  constexpr std::array kOthers = {"training_args.", "optimizer.", "scheduler.", "scaler.",
                                  "rng_state",      "mmproj",     "openvino_"};
  return std::ranges::any_of(kEndings, [&](const char* ending) { return name.ends_with(ending); }) &&
         std::ranges::none_of(kOthers, [&](const char* start) { return name.starts_with(start); });
}

// In the order in which transformers looks: safetensors before PyTorch's files, and the single file before
// the index.
std::vector<std::string> model_files_in(const fs::path& folder, Notices& notes) {
  FileNames all = names_in_folder(folder);
  drop_variants(all, notes);
  for (const auto& [usual, ending] :
       {std::pair("model.safetensors", ".safetensors"), std::pair("pytorch_model.bin", ".bin")}) {
    FileNames alike = ending_in(all, ending);
    FileNames indexes = ending_in(all, ending + std::string(".index.json"));
    if (is_present(folder / usual)) {
      if (std::ranges::count_if(alike, may_hold_weights) > 1)
        notes.emplace_back(fmt::format("Opened {}, and not the other files beside it.", usual));
      return {usual};
    }
    if (const std::string index = usual + std::string(".index.json"); is_present(folder / index))
      return {index};
    if (indexes.size() == 1) return indexes;
    if (alike.empty() || !alike[0].ends_with(".safetensors")) continue;
    require_all_shards(folder, alike);
    if (std::ranges::count_if(all, may_hold_weights) > std::ssize(alike))
      notes.emplace_back(fmt::format("Opened {}, and not the other files in the folder.", some_of(alike)));
    return alike;
  }
  if (!ending_in(all, ".distcp").empty()) {
    if (is_present(folder / kDistributedMetadataName)) return {kDistributedMetadataName};
    throw Error(
        fmt::format("{}: the hidden file {} of this distributed checkpoint is missing; copy the whole folder",
                    folder.string(), kDistributedMetadataName));
  }
  FileNames names = all;
  std::erase_if(names, std::not_fn(may_hold_weights));
  // An ONNX file is usually an export of any other weights beside it, but a .bin may be its external data.
  if (FileNames exports = ending_in(all, ".onnx");
      !exports.empty() &&
      std::ranges::none_of(names, [&](const std::string& name) { return is_of_known_kind(folder / name); }))
    names = std::move(exports);
  if (names.empty()) fail_without_weights(folder, all);
  require_all_shards(folder, names);
  if (names.size() == 1 || names == sibling_shards(names[0]) || names == ending_in(names, ".npy"))
    return names;
  throw Error(fmt::format("{}: the folder has several models; open one of them: {}", folder.string(),
                          some_of(names)));
}

}  // namespace quantscope
