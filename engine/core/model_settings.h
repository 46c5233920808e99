// The settings of a model, as its config.json or its GGUF header gives them.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "engine/core/count.h"

namespace quantscope {

// A list in a model's settings. Only a short list of numbers keeps its items, so a vocabulary costs nothing.
struct SettingList {
  static constexpr Count kMostNumbers = 1024;

  Count length = 0;
  std::vector<double> numbers;

  bool operator==(const SettingList&) const = default;
};

using ModelSetting = std::variant<bool, std::int64_t, double, std::string, SettingList>;
// The keys are those of the file. A config's nested keys are joined with dots, and its nulls are left out.
using ModelSettings = std::map<std::string, ModelSetting, std::less<>>;

}  // namespace quantscope
