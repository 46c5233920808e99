#include "engine/model/run_settings.h"

#include <fmt/format.h>

#include <cmath>

#include "engine/core/error.h"
#include "engine/core/setting_values.h"
#include "engine/model/hyperparameters.h"

namespace quantscope {

std::optional<ModelSetting> RunSettings::find(const std::string& key) const {
  const std::string prefix = is_gguf() ? architecture_name(model_) + '.' : "text_config.";
  auto found = model_.settings.find(prefix + key);
  if (found == model_.settings.end()) found = model_.settings.find(key);
  return found != model_.settings.end() ? std::optional(found->second) : std::nullopt;
}

std::optional<double> RunSettings::number(const std::string& key) const {
  const std::optional<ModelSetting> value = find(key);
  if (value && !std::isfinite(number_of(*value).value_or(NAN))) refuse(key);
  return value ? number_of(*value) : std::nullopt;
}

std::optional<double> RunSettings::number(Hyperparameter which) const {
  const std::optional<ModelSetting> value = hyperparameter(model_, which);
  constexpr double kLargest = 1e15;
  if (value && !(std::abs(number_of(*value).value_or(NAN)) < kLargest))
    fail(fmt::format("{} is {}, which is not supported", hyperparameter_key(model_, which),
                     setting_text(value)));
  return value ? number_of(*value) : std::nullopt;
}

double RunSettings::positive(Hyperparameter which) const {
  const std::optional<double> value = number(which);
  if (!value || *value <= 0)
    fail(hyperparameter_key(model_, which) +
         (value ? " is not above zero" : " is missing from its settings"));
  return *value;
}

Count RunSettings::count(Hyperparameter which) const {
  const double value = positive(which);
  if (value != std::floor(value)) fail(hyperparameter_key(model_, which) + " is not a whole number");
  return static_cast<Count>(value);
}

math::Activation RunSettings::activation(const std::string& key, math::Activation::Kind usual) const {
  using enum math::Activation::Kind;
  static const std::map<std::string, math::Activation::Kind> kinds = {
      {"silu", silu},           {"swish", silu}, {"gelu_new", gelu_tanh}, {"gelu_pytorch_tanh", gelu_tanh},
      {"gelu_fast", gelu_tanh}, {"gelu", gelu},  {"relu", relu}};
  const std::optional<ModelSetting> value = find(key);
  if (!value) return {usual};
  const auto* name = std::get_if<std::string>(&*value);
  if (name == nullptr || !kinds.contains(*name)) refuse(key);
  return {kinds.at(*name)};
}

std::optional<bool> RunSettings::slides(Count layer, const std::string& key) const {
  const std::optional<ModelSetting> types = find(key);
  if (!types) return std::nullopt;
  const auto* list = std::get_if<SettingList>(&*types);
  if (list == nullptr || layer >= list->numbers.size()) refuse(key);
  return list->numbers[layer] != 0;
}

void RunSettings::refuse(const std::string& key) const {
  fail(fmt::format("{} is {}, which is not supported", key, setting_text(find(key))));
}

void RunSettings::refuse_if_set(std::initializer_list<const char*> keys) const {
  for (const char* key : keys) {
    if (is_set(key)) refuse(key);
  }
}

void RunSettings::fail(const std::string& cause) const {
  throw Error(fmt::format("{} cannot be {}: {}", model_.label, purpose_, cause));
}

}  // namespace quantscope
