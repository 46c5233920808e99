#include "engine/checkpoints/quantization_config.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "engine/core/text.h"

namespace quantscope {
namespace {

Count positive_count(const Json& value) {
  const Count count = json_as<Count>(value).value_or(0);
  return count <= kMaxElements ? count : 0;
}

std::vector<const Json*> weights_of_groups(const Json& groups) {
  std::vector<const Json*> found;
  for (const Json& group : groups) found.push_back(&json_member(group, "weights"));
  return found;
}

}  // namespace

QuantizationConfig::QuantizationConfig(const Json& settings, const std::string& usual_method)
    : settings_(std::make_shared<const Json>(settings)) {
  // Early configs name no method.
  const bool is_bitsandbytes = settings.contains("load_in_8bit") || settings.contains("load_in_4bit");
  const bool is_fp8 = settings.contains("weight_block_size");
  method_ = word("quant_method", !usual_method.empty() ? usual_method
                                 : is_bitsandbytes     ? "bitsandbytes"
                                 : is_fp8              ? "fp8"
                                                       : kUnnamedMethod);
  constexpr auto kAliases =
      std::to_array<std::pair<const char*, const char*>>({{"intel/auto-round", "auto-round"},
                                                          {"auto_round", "auto-round"},
                                                          {"compressed_tensors", "compressed-tensors"},
                                                          {"sparseml", "compressed-tensors"},
                                                          {"bitsandbytes_4bit", "bitsandbytes"},
                                                          {"bitsandbytes_8bit", "bitsandbytes"},
                                                          {"modelopt_fp4", "modelopt"}});
  for (const auto& [alias, name] : kAliases) {
    if (method_ == alias) method_ = name;
  }
  std::vector<const Json*> schemes = weights_of_groups(member("config_groups"));
  schemes.push_back(settings_.get());
  for (const Json* scheme : schemes) {
    for (const char* key : {"weight_block_size", "block_structure", "group_size"}) {
      const Json& lengths = json_member(*scheme, key);
      Shape block = lengths.is_array() ? json_each(lengths, positive_count) : Shape{positive_count(lengths)};
      if (!block.empty() && block.back() > 0) blocks_.push_back(std::move(block));
    }
  }
}

bool QuantizationConfig::is_known() const {
  constexpr std::array kMethods = {
      "",           "auto-round", "awq",  "bitnet", "bitsandbytes", "compressed-tensors",
      "fbgemm_fp8", "fp8",        "gptq", "mlx",    "modelopt",     "mxfp4",
      "quanto",     "torchao"};
  return std::ranges::count(kMethods, method_) > 0;
}

const Json& QuantizationConfig::member(const std::string& key) const {
  static const Json none;
  return settings_ ? json_member(*settings_, key) : none;
}

bool QuantizationConfig::has(const std::string& key) const {
  return !member(key).empty();
}

Count QuantizationConfig::count(const std::string& key) const {
  return positive_count(member(key));
}

std::string QuantizationConfig::word(const std::string& key, const std::string& otherwise) const {
  const std::optional<std::string> text = json_as<std::string>(member(key));
  return text ? lower_case(text->substr(0, 100)) : otherwise;
}

std::optional<QuantizationConfig> QuantizationConfig::part(const std::string& key) const {
  return member(key).is_object() ? std::optional(QuantizationConfig(member(key), method_)) : std::nullopt;
}

std::vector<Count> QuantizationConfig::counts_of_groups(const std::string& key) const {
  std::vector<Count> counts;
  for (const Json* weights : weights_of_groups(member("config_groups"))) {
    if (const Count count = positive_count(json_member(*weights, key)); count > 0) counts.push_back(count);
  }
  return counts;
}

}  // namespace quantscope
