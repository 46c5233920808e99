#include "engine/io/model_json.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <regex>

#include "engine/io/limits.h"
#include "engine/io/stored_tensor.h"

namespace quantscope {
namespace {

std::string whole_text(const InputFile& file) {
  if (file.size() > limits::kHeaderBytes)
    file.fail(fmt::format("too large: the limit for JSON is {} bytes", limits::kHeaderBytes));
  return file.read_text({0, file.size()});
}

// Only looks for what would make the tree too large. The parser proper reports all else.
class JsonSizeCheck final : public nlohmann::json_sax<nlohmann::json> {
 public:
  explicit JsonSizeCheck(const InputFile& file) : file_(file) {}

  bool start_object(std::size_t size) override { return start_array(size); }
  bool start_array(std::size_t /*size*/) override {
    if (++depth_ > limits::kNesting)
      file_.fail(fmt::format("the JSON is nested deeper than the limit of {}", limits::kNesting));
    return null();
  }
  bool end_object() override { return end_array(); }
  bool end_array() override { return depth_-- > 0; }
  bool null() override {
    if (++values_ > limits::kJsonValues)
      file_.fail(fmt::format("the JSON has more values than the limit of {}", limits::kJsonValues));
    return true;
  }
  bool key(std::string& /*text*/) override { return true; }
  bool string(std::string& /*text*/) override { return null(); }
  bool boolean(bool /*value*/) override { return null(); }
  bool binary(binary_t& /*value*/) override { return null(); }
  bool number_integer(std::int64_t /*value*/) override { return null(); }
  bool number_unsigned(std::uint64_t /*value*/) override { return null(); }
  bool number_float(double /*value*/, const std::string& /*text*/) override { return null(); }
  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& /*failure*/) override {
    return false;
  }

 private:
  const InputFile& file_;
  Count depth_ = 0;
  Count values_ = 0;
};

nlohmann::json parse_object(const std::string& text, const InputFile& file) {
  JsonSizeCheck check(file);
  nlohmann::json::sax_parse(text, &check, nlohmann::json::input_format_t::json, true,
                            /*ignore_comments=*/true);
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
    if (const auto error = index.find("error"); error != index.end() && error->is_string())
      file.fail("this is a server's answer, '" + error->get<std::string>().substr(0, 100) +
                "', not the weights; download it again");
    file.fail("this JSON has no weight_map, so it is not an index of shards; open the model's folder");
  }
  check_tensor_count(file, weights->size());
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

ModelConfig read_model_config(const std::filesystem::path& path) {
  const InputFile file(path);
  // Python writes these three words, which JSON lacks, into real configs.
  static const std::regex python_floats(R"(-?\bInfinity\b|\bNaN\b)");
  const nlohmann::json config =
      parse_object(std::regex_replace(whole_text(file), python_floats, "null"), file);
  const auto type = config.find("model_type");
  ModelConfig found{type != config.end() && type->is_string() ? type->get<std::string>() : ""};
  if (const auto quantization = config.find("quantization_config");
      quantization != config.end() && quantization->is_object()) {
    for (const nlohmann::json& length : quantization->value("weight_block_size", nlohmann::json()))
      found.fp8_block.push_back(length.is_number_unsigned() ? std::min(length.get<Count>(), kMaxElements)
                                                            : 0);
  }
  return found;
}

}  // namespace quantscope
