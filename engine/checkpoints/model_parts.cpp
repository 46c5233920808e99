#include "engine/checkpoints/model_parts.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "engine/checkpoints/model_folder.h"
#include "engine/checkpoints/model_json.h"
#include "engine/core/error.h"
#include "engine/core/text.h"
#include "engine/io/input_file.h"

namespace quantscope {
namespace {

// For each subfolder that a model lists, whether it must have weights.
using ListedParts = std::map<std::string, bool>;

// Only the networks of a pipeline have a config.json. Its schedulers and tokenizers name theirs otherwise.
ListedParts pipeline_parts(const std::filesystem::path& index) {
  ListedParts parts;
  const Json components = read_config_json(index);
  for (const auto& [name, type] : components.items()) {
    if (!type.is_array() || type.size() < 2 || !type[1].is_string()) continue;
    const std::filesystem::path folder = index.parent_path() / name;
    const auto& type_name = type[1].get_ref<const std::string&>();
    const bool is_network =
        type_name.find("Model") != std::string::npos || type_name.starts_with("Autoencoder");
    parts[name] = is_present(folder) ? is_present(folder / "config.json") : is_network;
  }
  return parts;
}

ListedParts sentence_parts(const std::filesystem::path& list) {
  const InputFile file(list);
  const Json modules = parse_json_object("{\"modules\":" + read_json_text(file) + "}", file);
  ListedParts parts;
  for (const Json& module : modules.front()) {
    const std::string type = json_as<std::string>(json_member(module, "type")).value_or("");
    parts[json_as<std::string>(json_member(module, "path")).value_or("")] =
        type.ends_with(".Dense") || type.ends_with(".Transformer");
  }
  return parts;
}

class JoinedSource final : public TensorSource {
 public:
  JoinedSource(std::vector<ModelPart> parts, Catalog catalog)
      : parts_(std::move(parts)), catalog_(std::move(catalog)) {
    std::vector<std::pair<TensorInfo, Place>> all;
    for (const auto& [folder, source] : parts_) {
      const std::string prefix = folder.empty() ? "" : join(split(folder, '/'), ".") + '.';
      add_facts(source->catalog(), folder, prefix);
      for (std::size_t i = 0; i < source->catalog().tensors.size(); ++i) {
        TensorInfo& info = all.emplace_back(source->catalog().tensors[i], Place{source.get(), i}).first;
        info.name.insert(0, prefix);
        if (!info.owner.empty()) info.owner.insert(0, prefix);
      }
    }
    std::ranges::sort(all, natural_less,
                      [](const auto& each) -> std::string_view { return each.first.name; });
    for (auto& [info, place] : all) {
      if (!places_.empty() && catalog_.tensors.back().name == info.name)
        throw Error(
            fmt::format("{}: two parts have a tensor '{}'; open one of them", catalog_.label, info.name));
      catalog_.tensors.push_back(std::move(info));
      places_.push_back(place);
    }
  }

  [[nodiscard]] const Catalog& catalog() const override { return catalog_; }
  void read(std::size_t tensor, Range values, void* out) const override {
    places_[tensor].source->read(places_[tensor].index, values, out);
  }
  void check_unchanged(std::size_t tensor) const override {
    places_[tensor].source->check_unchanged(places_[tensor].index);
  }

 private:
  struct Place {
    const TensorSource* source;
    std::size_t index;
  };

  // Each part has its own config, so its preset applies only to its own tensors.
  void add_facts(const Catalog& own, const std::string& folder, const std::string& prefix) {
    catalog_.files.insert(catalog_.files.end(), own.files.begin(), own.files.end());
    for (const Notice& note : own.notes)
      catalog_.notes.emplace_back(note.kind, (folder.empty() ? "" : folder + ": ") + note.text);
    for (const std::string& name : own.absorbed) catalog_.absorbed.insert(prefix + name);
    for (const std::string& glob : own.preset.exclude) catalog_.preset.exclude.push_back(prefix + glob);
    for (const AxisRule& rule : own.preset.axes)
      catalog_.preset.axes.push_back({prefix + rule.pattern, rule.axis});
    if (!own.preset.empty()) catalog_.preset.model_type = own.preset.model_type;
    if (!folder.empty()) return catalog_.parts.push_back(prefix);
    catalog_.settings = own.settings;
    catalog_.ties_embeddings = own.ties_embeddings;
  }

  std::vector<ModelPart> parts_;
  Catalog catalog_;
  std::vector<Place> places_;
};

}  // namespace

std::vector<std::string> part_folders_in(const std::filesystem::path& folder, Catalog& catalog) {
  const bool is_pipeline = is_present(folder / "model_index.json");
  const std::filesystem::path list = folder / (is_pipeline ? "model_index.json" : "modules.json");
  if (!is_present(list)) return {};
  std::vector<std::string> found;
  std::vector<std::string> missing;
  for (const auto& [name, needs_weights] : is_pipeline ? pipeline_parts(list) : sentence_parts(list)) {
    if (leads_outside(name))
      throw Error(fmt::format("{}: part '{}' lies outside the model's folder", list.string(), name));
    if (holds_weight_files(folder / name)) {
      found.push_back(name);
    } else if (needs_weights) {
      missing.push_back(name.empty() ? "the top folder" : name);
    }
  }
  if (found.empty() || (found == std::vector<std::string>{""} && missing.empty())) return {};
  catalog.files.push_back(list);
  catalog.folder = folder / ".";
  catalog.is_folder = true;
  if (!missing.empty())
    catalog.notes.emplace_back(NoticeKind::incomplete, "This is not the whole model: the weights of " +
                                                           some_of(missing) + " are missing.");
  if (!found.front().empty() && holds_weight_files(folder))
    catalog.notes.emplace_back("Opened the parts in the subfolders, and not the files beside them.");
  return found;
}

std::unique_ptr<TensorSource> join_parts(std::vector<ModelPart> parts, Catalog catalog) {
  return std::make_unique<JoinedSource>(std::move(parts), std::move(catalog));
}

}  // namespace quantscope
