#include "engine/checkpoints/model_json.h"

#include <fmt/core.h>

#include <algorithm>
#include <regex>

#include "engine/io/json/json_file.h"
#include "engine/io/stored_tensor.h"

namespace quantscope {

std::map<std::string, std::vector<std::string>> read_shard_index(const std::filesystem::path& path) {
  const InputFile file(path);
  const JsonValue index = JsonValue::parse_object(read_json_text(file), file);
  const auto weights = index["weight_map"].members();
  if (!weights) {
    if (const std::optional<std::string> error = index["error"].text())
      file.fail("this is a server's answer, '" + error->substr(0, 100) +
                "', not the weights; download it again");
    file.fail("this JSON has no weight_map, so it is not an index of shards; open the model's folder");
  }
  check_tensor_count(file, weights->size());
  std::map<std::string, std::vector<std::string>> shards;
  for (const auto& [tensor, shard] : *weights) {
    const std::optional<std::string> name = shard.text();
    if (!name) file.fail(fmt::format("the shard of tensor '{}' is not a file name", tensor));
    shards[*name].push_back(tensor);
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
  const JsonValue config =
      JsonValue::parse_object(std::regex_replace(read_json_text(file), python_floats, "null"), file);
  ModelConfig found{config["model_type"].text().value_or("")};
  // transformers leaves out what equals its default.
  found.ties_embeddings = config["tie_word_embeddings"].truth().value_or(!found.model_type.empty());
  const JsonValue block = config["quantization_config"]["weight_block_size"];
  for (const JsonValue& length : block.list().value_or(std::vector(block.is_null() ? 0 : 1, block)))
    found.fp8_block.push_back(std::min(length.count().value_or(0), kMaxElements));
  return found;
}

}  // namespace quantscope
