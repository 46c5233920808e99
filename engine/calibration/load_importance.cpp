#include "engine/calibration/load_importance.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/calibration/converted_importance.h"
#include "engine/calibration/importance_file.h"
#include "engine/checkpoints/model_folder.h"
#include "engine/checkpoints/source_spec.h"
#include "engine/core/error.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

// Finds a tensor's entry. A file may name the weight or its layer, with or without the prefix that a task's
// head adds.
class EntryFinder {
 public:
  explicit EntryFinder(const ImportanceFile& file) {
    for (const auto& [name, entry] : file.entries) {
      const std::string layer = layer_of(name);
      add(by_layer_, layer, entry);
      add(by_short_layer_, without_prefix(layer), entry);
    }
  }

  [[nodiscard]] const TensorImportance* find(const std::string& name) const {
    const std::string layer = layer_of(name);
    for (const auto& [index, key] :
         {std::pair(&by_layer_, layer), {&by_short_layer_, layer}, {&by_layer_, without_prefix(layer)}}) {
      if (const auto found = index->find(key); found != index->end() && !key.empty()) return found->second;
    }
    return nullptr;
  }

 private:
  using Index = std::map<std::string, const TensorImportance*>;  // null where two share a key

  static void add(Index& index, const std::string& key, const TensorImportance& entry) {
    if (!index.emplace(key, &entry).second) index[key] = nullptr;
  }
  static std::string layer_of(std::string name) {
    for (const std::string_view ending : {".input", ".weight"}) {
      if (name.ends_with(ending)) name.erase(name.size() - ending.size());
    }
    return name;
  }
  static std::string without_prefix(const std::string& name) {
    const std::size_t dot = name.find('.');
    return dot == std::string::npos || parse_count(name.substr(0, dot)) ? "" : name.substr(dot + 1);
  }

  Index by_layer_;
  Index by_short_layer_;
};

TensorImportance importance_of(const TensorInfo& info, const EntryFinder& finder,
                               const ConvertedImportance& converted) {
  if (const TensorImportance* own = finder.find(info.name)) return *own;
  const TensorImportance* stack = info.stack_index ? finder.find(stack_name(info)) : nullptr;
  return stack != nullptr ? importance_of_expert(*stack, *info.stack_index, info.shape.back())
                          : converted.find(info);
}

}  // namespace

SharedImportance load_importance(const std::string& spec, const Catalog& catalog, const std::stop_token& stop,
                                 const TensorSource* in_memory) {
  const std::size_t equals = is_present(spec) || is_memory_spec(spec) || spec.starts_with("text:")
                                 ? std::string::npos
                                 : spec.find('=');
  const std::string path = spec.substr(equals + 1);
  std::string pattern = equals == std::string::npos ? "" : spec.substr(0, equals);
  if (path.empty()) throw Error("the name of the importance file is empty");
  std::error_code ignored;
  if (std::ranges::any_of(catalog.files,
                          [&](const auto& own) { return std::filesystem::equivalent(own, path, ignored); }))
    throw Error(path + ": this is the source itself, and not its importance");
  const ImportanceFile file = read_importance_file(path, stop, in_memory);
  const auto& entries = file.entries;
  Importance importance{
      .spec = spec.substr(0, equals + 1) +
              absolute_spec(is_path_spec(path) || is_memory_spec(path) ? path : "./" + path),
      .kind = file.kind,
      .files = file.files};
  if (!pattern.empty() && entries.size() > 1)
    throw Error(
        fmt::format("{}: GLOB=FILE takes a file of one tensor, and this has {}", path, entries.size()));

  const auto is_matrix = [](const TensorInfo& info) { return info.shape.size() > 1; };
  const auto matrices = std::ranges::count_if(catalog.tensors, is_matrix);
  const bool is_lone_dump = entries.size() == 1 && importance.kind == kActivations;
  if (pattern.empty() && is_lone_dump && (matrices == 1 || catalog.tensors.size() == 1)) pattern = "*";
  const EntryFinder finder(file);
  const ConvertedImportance converted(file, catalog);
  bool covers_any = false;
  for (const TensorInfo& info : catalog.tensors) {
    TensorImportance& own = importance.tensors.emplace_back();
    if (!info.has_values() || (matrices > 0 && !is_matrix(info))) continue;
    if (pattern.empty()) own = importance_of(info, finder, converted);
    if (!pattern.empty() && glob_matches(pattern, info.name)) own = entries.begin()->second;
    // Inputs that are all zero were never observed, as happens to an expert that was never chosen.
    if (std::ranges::all_of(own.input.values, [](float value) { return value == 0; })) own = {};
    covers_any = covers_any || !own.input.values.empty();
    importance.has_sensitivity = importance.has_sensitivity || !own.output_sensitivity.values.empty();
  }
  if (!covers_any) {
    throw Error(fmt::format(
        "{}: it covers no matrix of {}; {}", path, catalog.label,
        !pattern.empty() ? fmt::format("'{}' matches none, or the values are all zero", pattern)
        : is_lone_dump   ? "name the file after the weight whose inputs it holds, or write GLOB=FILE"
                       : fmt::format("its first name is '{}'{}", entries.begin()->first, converted.doubt())));
  }
  return std::make_shared<const Importance>(std::move(importance));
}

}  // namespace quantscope
