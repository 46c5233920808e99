#include "engine/checkpoints/config_settings.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

namespace quantscope {
namespace {

// Layer types become numbers, as in GGUF: 1 for a layer with a sliding window, and 0 for one without.
SettingList setting_list_of(Json items) {
  for (Json& item : items) {
    if (item == "sliding_attention" || item == "full_attention") item = item == "sliding_attention" ? 1 : 0;
  }
  SettingList list{items.size()};
  if (list.length <= SettingList::kMostNumbers &&
      std::all_of(items.begin(), items.end(), [](const Json& item) { return item.is_number(); }))
    list.numbers = items.get<std::vector<double>>();
  return list;
}

void add_config_settings(const Json& object, const std::string& prefix, ModelSettings& settings) {
  constexpr std::array kLeftOut = {"id2label", "label2id", "quantization", "quantization_config",
                                   "compression_config"};
  constexpr std::size_t kLongestKey = 128;  // because every nested key repeats its prefix
  for (const auto& [name, value] : object.items()) {
    const std::string key = prefix + name;
    if (key.size() > kLongestKey || std::ranges::count(kLeftOut, name) > 0) continue;
    if (value.is_object()) {
      add_config_settings(value, key + '.', settings);
    } else if (value.is_array()) {
      settings[key] = setting_list_of(value);
    } else if (value.is_string()) {
      settings[key] = value.get<std::string>();
    } else if (value.is_boolean()) {
      settings[key] = value.get<bool>();
    } else if (value.is_number_integer()) {
      settings[key] = value.get<std::int64_t>();
    } else if (value.is_number()) {
      settings[key] = value.get<double>();
    }
  }
}

}  // namespace

ModelSettings settings_in_config(const Json& config) {
  ModelSettings settings;
  add_config_settings(config, "", settings);
  // Most transforms of compressed-tensors are folded into the weights. The others change what the model
  // computes.
  const Json& transforms = json_member(json_member(config, "quantization_config"), "transform_config");
  for (const Json& group : json_member(transforms, "config_groups")) {
    for (const Json& use : json_member(group, "apply")) {
      const std::string location = json_as<std::string>(json_member(use, "location")).value_or("");
      if (!location.starts_with("weight_")) settings["transform_config.location"] = location;
    }
  }
  return settings;
}

}  // namespace quantscope
