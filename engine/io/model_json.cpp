#include "engine/io/model_json.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <regex>

#include "engine/io/input_file.h"

namespace quantscope {
namespace {

constexpr Count kLargestJson = 100'000'000;

std::string whole_text(const InputFile& file) {
  if (file.size() > kLargestJson)
    file.fail(fmt::format("too large: the limit for JSON is {} bytes", kLargestJson));
  return file.read_text({0, file.size()});
}

nlohmann::json parse_object(const std::string& text, const InputFile& file) {
  try {
    nlohmann::json parsed = nlohmann::json::parse(text, nullptr, true, /*ignore_comments=*/true);
    if (!parsed.is_object()) file.fail("the JSON is not an object");
    return parsed;
  } catch (const nlohmann::json::parse_error& failure) {
    file.fail(fmt::format("not valid UTF-8 JSON, at byte {}", failure.byte));
  } catch (const nlohmann::json::out_of_range&) {
    file.fail("a number in the JSON overflows");
  }
}

}  // namespace

std::map<std::string, std::vector<std::string>> read_shard_index(const std::filesystem::path& path) {
  const InputFile file(path);
  const nlohmann::json index = parse_object(whole_text(file), file);
  const auto weights = index.find("weight_map");
  if (weights == index.end() || !weights->is_object()) {
    file.fail("this JSON has no weight_map, so it is not an index of shards; open the model's folder");
  }
  std::map<std::string, std::vector<std::string>> shards;
  for (const auto& [tensor, shard] : weights->items()) {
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

std::string read_model_type(const std::filesystem::path& path) {
  const InputFile file(path);
  // Python writes these three words, which JSON lacks, into real configs.
  static const std::regex python_floats(R"(-?\bInfinity\b|\bNaN\b)");
  const nlohmann::json config =
      parse_object(std::regex_replace(whole_text(file), python_floats, "null"), file);
  const auto type = config.find("model_type");
  return type != config.end() && type->is_string() ? type->get<std::string>() : "";
}

}  // namespace quantscope
