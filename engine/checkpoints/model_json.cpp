#include "engine/checkpoints/model_json.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <regex>

#include "engine/checkpoints/config_settings.h"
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
    const std::filesystem::path shard(name);
    if (shard.is_absolute() || std::find(shard.begin(), shard.end(), "..") != shard.end()) {
      file.fail(fmt::format("shard '{}' lies outside the index's folder", name));
    }
  }
  return shards;
}

ModelConfig read_model_config(const std::filesystem::path& path) {
  const InputFile file(path);
  // Python writes these three words, which JSON lacks, into real configs.
  static const std::regex python_floats(R"(-?\bInfinity\b|\bNaN\b)");
  const Json config =
      parse_json_object(std::regex_replace(read_json_text(file), python_floats, "null"), file);
  ModelConfig found{json_as<std::string>(json_member(config, "model_type")).value_or("")};
  // transformers leaves out a setting that equals its default, and this one's default is true.
  found.ties_embeddings =
      json_as<bool>(json_member(config, "tie_word_embeddings")).value_or(!found.model_type.empty());
  const Json& block = json_member(json_member(config, "quantization_config"), "weight_block_size");
  for (const Json& length : block.is_array() || block.is_null() ? block : Json::array({block}))
    found.fp8_block.push_back(std::min(json_as<Count>(length).value_or(0), kMaxElements));
  found.settings = settings_in_config(config);
  return found;
}

}  // namespace quantscope
