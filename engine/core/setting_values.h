// Reads the values of a model's settings.
#pragma once

#include <optional>
#include <string_view>

#include "engine/core/model_settings.h"

namespace quantscope {

// Returns null if there is no such setting, or if its value is not a T.
template <class T>
const T* find_setting(const ModelSettings& settings, std::string_view key) {
  const auto found = settings.find(key);
  return found != settings.end() ? std::get_if<T>(&found->second) : nullptr;
}

// Returns nothing for a text or a list. A truth value is 0 or 1.
inline std::optional<double> number_of(const ModelSetting& value) {
  if (const auto* truth = std::get_if<bool>(&value)) return *truth ? 1 : 0;
  if (const auto* whole = std::get_if<std::int64_t>(&value)) return static_cast<double>(*whole);
  if (const auto* real = std::get_if<double>(&value)) return *real;
  return std::nullopt;
}

}  // namespace quantscope
