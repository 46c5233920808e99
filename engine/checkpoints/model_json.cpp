#include "engine/checkpoints/model_json.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <regex>

#include <array>
#include "engine/checkpoints/config_settings.h"
#include "engine/checkpoints/model_folder.h"
#include "engine/checkpoints/tied_model_types.h"
#include "engine/core/error.h"
#include "engine/io/json/json_file.h"
#include "engine/io/stored_tensor.h"

namespace quantscope {

std::map<std::string, std::vector<std::string>> read_shard_index(const std::filesystem::path& path) {
  const InputFile file(path);
  const Json index = parse_json_object(read_json_text(file), file);
  const Json& weights = json_member(index, "weight_map");
  if (!weights.is_object()) {
    if (const auto* error = json_member(index, "error").get_ptr<const std::string*>())
      file.fail("this is a server's answer, '" + error->substr(0, 100) +
                "', not the weights; download it again");
    file.fail("this JSON has no weight_map, so it is not an index of shards; open the model's folder");
  }
  check_tensor_count(file, weights.size());
  std::map<std::string, std::vector<std::string>> shards;
  for (const auto& [tensor, shard] : weights.items()) {
    if (!shard.is_string()) file.fail(fmt::format("the shard of tensor '{}' is not a file name", tensor));
    shards[shard.get<std::string>()].push_back(tensor);
  }
  for (const auto& [name, tensors] : shards) {
    if (leads_outside(name)) {
      file.fail(fmt::format("shard '{}' lies outside the index's folder", name));
    }
  }
  return shards;
}

namespace {

Json parse_config_json(const std::string& text, const InputFile& file) {
  static const std::regex python_floats(R"(-?\bInfinity\b|\bNaN\b)");
  return parse_json_object(std::regex_replace(text, python_floats, "null"), file);
}

}  // namespace

Json read_config_json(const std::filesystem::path& path) {
  const InputFile file(path);
  return parse_config_json(read_json_text(file), file);
}

ModelConfig read_model_config(const std::filesystem::path& path) {
  const InputFile file(path);
  return parse_model_config(read_json_text(file), file);
}

ModelConfig parse_model_config(const std::string& json, const InputFile& file) {
  const Json config = parse_config_json(json, file);
  const Json& text = json_member(config, "text_config");
  const auto setting = [&](const char* key) -> const Json& {
    return json_member(json_member(config, key).is_null() ? text : config, key);
  };
  ModelConfig found{.model_type = json_as<std::string>(json_member(config, "model_type")).value_or(""),
                    .text_model_type = json_as<std::string>(json_member(text, "model_type")).value_or(""),
                    .hidden_size = json_as<Count>(setting("hidden_size")).value_or(0),
                    .settings = settings_in_config(config)};
  found.ties_embeddings = json_as<bool>(setting("tie_word_embeddings"))
                              .value_or(ties_embeddings_by_default(found.model_type) ||
                                        ties_embeddings_by_default(found.text_model_type));
  // MLX keeps its own settings under `quantization`, even beside those of the model that it was made from.
  if (const Json& mlx = json_member(config, "quantization");
      mlx.contains("bits") && mlx.contains("group_size")) {
    found.quantization = {mlx, "mlx"};
    return found;
  }
  for (const char* key : {"compression_config", "quantization_config"}) {
    if (setting(key).is_object() && !setting(key).empty()) found.quantization = setting(key);
  }
  return found;
}

ModelConfig config_beside(const std::filesystem::path& folder, Catalog& catalog) {
  // Older exporters write a file of their own. ModelOpt's has its settings under one key.
  constexpr auto kOwnFiles = std::to_array<std::pair<const char*, const char*>>(
      {{"quantize_config.json", "gptq"}, {"quant_config.json", "awq"}, {"hf_quant_config.json", "modelopt"}});
  const auto is_there = [&](const char* name) {
    if (is_present(folder / name)) catalog.files.push_back(folder / name);
    return is_present(folder / name);
  };
  ModelConfig config;
  try {
    if (is_there("config.json")) config = read_model_config(folder / "config.json");
    for (const auto& [name, method] : kOwnFiles) {
      const std::string& known = config.quantization.method();
      if ((!known.empty() && known != kUnnamedMethod) || !is_there(name)) continue;
      const Json own = read_config_json(folder / name);
      const Json& inner = json_member(own, "quantization");
      config.quantization = {inner.is_object() ? inner : own, method};
    }
  } catch (const Error& failure) {
    catalog.notes.emplace_back(fmt::format("No presets apply, because of {}.", failure.what()));
  }
  return config;
}

}  // namespace quantscope
