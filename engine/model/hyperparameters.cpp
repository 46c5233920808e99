#include "engine/model/hyperparameters.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "engine/core/setting_values.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

// Of several keys, the first that a file has counts.
struct HyperparameterKeys {
  Hyperparameter which;
  const char* title;
  std::vector<std::string> config;  // within text_config, if there is one
  std::vector<std::string> gguf;    // after the architecture's name
};

// Versions of transformers keep the rope's settings in different places.
std::vector<std::string> rope_config_keys(std::initializer_list<const char*> names) {
  std::vector<std::string> keys;
  for (const char* group : {"rope_parameters.full_attention.", "rope_parameters.", "rope_scaling."}) {
    for (const char* name : names) keys.push_back(std::string(group) + name);
  }
  if (const std::string_view name = *names.begin(); name != "factor") keys.emplace_back(name);
  return keys;
}

const std::vector<HyperparameterKeys>& hyperparameter_keys() {
  using enum Hyperparameter;
  static const std::vector<HyperparameterKeys> all = {
      {rope_base, "rope base", rope_config_keys({"rope_theta"}), {"rope.freq_base"}},
      {local_rope_base,
       "local rope base",
       {"rope_parameters.sliding_attention.rope_theta", "rope_local_base_freq"},
       {"rope.freq_base_swa"}},
      {rope_scaling, "rope scaling", rope_config_keys({"rope_type", "type"}), {"rope.scaling.type"}},
      {rope_factor, "rope scaling factor", rope_config_keys({"factor"}), {"rope.scaling.factor"}},
      {rope_original_context,
       "context before rope scaling",
       rope_config_keys({"original_max_position_embeddings"}),
       {"rope.scaling.original_context_length"}},
      {norm_epsilon,
       "norm epsilon",
       {"rms_norm_eps", "layer_norm_epsilon", "layer_norm_eps"},
       {"attention.layer_norm_rms_epsilon", "attention.layer_norm_epsilon"}},
      {layers, "layers", {"num_hidden_layers", "n_layer"}, {"block_count"}},
      {width, "hidden size", {"hidden_size", "n_embd"}, {"embedding_length"}},
      {ffn_width, "feed-forward size", {"intermediate_size", "n_inner"}, {"feed_forward_length"}},
      {heads, "attention heads", {"num_attention_heads", "n_head"}, {"attention.head_count"}},
      {kv_heads, "key-value heads", {"num_key_value_heads"}, {"attention.head_count_kv"}},
      {head_size, "head size", {"head_dim"}, {"attention.key_length"}},
      {context, "context length", {"max_position_embeddings", "n_positions", "n_ctx"}, {"context_length"}},
      {vocabulary, "vocabulary size", {"vocab_size"}, {"vocab_size"}},
      {sliding_window, "sliding window", {"sliding_window"}, {"attention.sliding_window"}},
      {experts, "experts", {"num_local_experts", "num_experts"}, {"expert_count"}},
      {experts_used, "experts per token", {"num_experts_per_tok"}, {"expert_used_count"}},
      {expert_width, "expert size", {"moe_intermediate_size"}, {"expert_feed_forward_length"}},
      {shared_expert_width,
       "shared expert size",
       {"shared_expert_intermediate_size"},
       {"expert_shared_feed_forward_length"}},
      {attention_softcap, "attention soft cap", {"attn_logit_softcapping"}, {"attn_logit_softcapping"}},
      {logit_softcap, "logit soft cap", {"final_logit_softcapping"}, {"final_logit_softcapping"}}};
  return all;
}

std::vector<std::string> stored_keys_of(const Catalog& model, const HyperparameterKeys& entry) {
  std::vector<std::string> keys;
  if (model.is_gguf) {
    for (const std::string& key : entry.gguf)
      keys.push_back(fmt::format("{}.{}", architecture_name(model), key));
    return keys;
  }
  for (const char* prefix : {"text_config.", ""}) {
    for (const std::string& key : entry.config) keys.push_back(prefix + key);
  }
  return keys;
}

std::optional<ModelSetting> stated_hyperparameter(const Catalog& model, Hyperparameter which) {
  const auto entry = std::ranges::find(hyperparameter_keys(), which, &HyperparameterKeys::which);
  for (const std::string& key : stored_keys_of(model, *entry)) {
    if (const auto found = model.settings.find(key); found != model.settings.end()) return found->second;
  }
  return std::nullopt;
}

// GGUF stores two kinds of scaling as tensors of factors, and not as a setting.
std::string rope_scaling_of(const Catalog& model) {
  const ModelSetting stated = stated_hyperparameter(model, Hyperparameter::rope_scaling).value_or(false);
  if (const auto* kind = std::get_if<std::string>(&stated);
      kind != nullptr && *kind != "default" && *kind != "none")
    return *kind == "su" ? "longrope" : *kind;
  const auto has = [&](const char* name) {
    return std::ranges::count(model.tensors, name, &TensorInfo::name) > 0;
  };
  if (model.is_gguf && architecture_name(model) == "llama" && has("rope_freqs.weight")) return "llama3";
  return model.is_gguf && has("rope_factors_long.weight") ? "longrope" : "none";
}

std::optional<double> hyperparameter_number(const Catalog& model, Hyperparameter which) {
  const std::optional<ModelSetting> value = hyperparameter(model, which);
  return value ? number_of(*value) : std::nullopt;
}

std::optional<ModelSetting> default_hyperparameter(const Catalog& model, Hyperparameter which) {
  using enum Hyperparameter;
  if (model.is_gguf) {
    if (which == rope_base || which == local_rope_base) return 1e4;
  } else {
    const Architecture* architecture = architecture_of(model);
    if (architecture == nullptr) return std::nullopt;
    if (architecture->defaults.contains(which)) return architecture->defaults.at(which);
  }
  if (which == kv_heads) return hyperparameter(model, heads);
  if (which != head_size) return std::nullopt;
  const std::optional<double> all = hyperparameter_number(model, width);
  const double count = hyperparameter_number(model, heads).value_or(0);
  return all && count > 0 ? std::optional<ModelSetting>(std::floor(*all / count)) : std::nullopt;
}

bool are_same_setting(const ModelSetting& a, const ModelSetting& b) {
  const auto same_float = [](double x, double y) {
    return static_cast<float>(x) == static_cast<float>(y) || (std::isnan(x) && std::isnan(y));
  };
  const auto* list = std::get_if<SettingList>(&a);
  if (const auto* other = std::get_if<SettingList>(&b); list != nullptr && other != nullptr)
    return list->length == other->length && std::ranges::equal(list->numbers, other->numbers, same_float);
  const bool has_real = std::holds_alternative<double>(a) || std::holds_alternative<double>(b);
  return has_real && number_of(a) && number_of(b) ? same_float(*number_of(a), *number_of(b)) : a == b;
}

// True if the vocabularies differ only by the padding that a converter drops.
bool differ_by_padding(const Catalog& a, const Catalog& b) {
  const Architecture* architecture = architecture_of(a);
  if (a.is_gguf == b.is_gguf || architecture == nullptr || !architecture->drops_padding) return false;
  const double dropped = hyperparameter_number(a.is_gguf ? b : a, Hyperparameter::vocabulary).value_or(0) -
                         hyperparameter_number(a.is_gguf ? a : b, Hyperparameter::vocabulary).value_or(0);
  return dropped > 0 && dropped <= kMostPaddingRows;
}

bool says_what_is_computed(const Catalog& model, std::string_view key) {
  if (model.is_gguf)
    return key == "general.architecture" || key.starts_with("tokenizer.") ||
           key.starts_with(architecture_name(model) + '.');
  const std::string_view last = key.substr(key.rfind('.') + 1);
  return !last.starts_with('_') && !last.ends_with("_version") && !last.ends_with("dtype") &&
         last != "use_cache" && last != "name_or_path" && !key.starts_with("transformers.js_config.");
}

}  // namespace

std::optional<ModelSetting> hyperparameter(const Catalog& model, Hyperparameter which) {
  if (model.settings.empty() || (model.is_gguf && architecture_name(model).empty())) return std::nullopt;
  if (which == Hyperparameter::rope_scaling) return rope_scaling_of(model);
  // llama.cpp counts the tokens, whatever vocab_size says.
  const auto* tokens = find_setting<SettingList>(model.settings, "tokenizer.ggml.tokens");
  if (which == Hyperparameter::vocabulary && tokens != nullptr)
    return static_cast<std::int64_t>(tokens->length);
  if (std::optional<ModelSetting> stated = stated_hyperparameter(model, which)) return stated;
  return default_hyperparameter(model, which);
}

std::string setting_text(const std::optional<ModelSetting>& value) {
  constexpr std::size_t kLongestText = 60;
  constexpr std::size_t kLongestList = 8;
  if (!value) return "not set";
  if (const auto* truth = std::get_if<bool>(&*value)) return *truth ? "true" : "false";
  if (const auto* whole = std::get_if<std::int64_t>(&*value)) return std::to_string(*whole);
  if (const auto* real = std::get_if<double>(&*value)) return fmt::format("{}", static_cast<float>(*real));
  if (const auto* text = std::get_if<std::string>(&*value))
    return text->size() <= kLongestText ? *text : "a text of " + counted(text->size(), "byte");
  const auto& [length, numbers] = std::get<SettingList>(*value);
  if (length > kLongestList || numbers.size() != length) return "a list of " + with_thousands(length);
  return fmt::format("[{:.7g}]", fmt::join(numbers, ", "));
}

std::string gguf_key(Hyperparameter which) {
  return std::ranges::find(hyperparameter_keys(), which, &HyperparameterKeys::which)->gguf.front();
}

std::string hyperparameter_key(const Catalog& model, Hyperparameter which) {
  const auto entry = std::ranges::find(hyperparameter_keys(), which, &HyperparameterKeys::which);
  for (const std::string& key : stored_keys_of(model, *entry)) {
    if (model.settings.contains(key)) return key;
  }
  return model.is_gguf ? stored_keys_of(model, *entry).front() : entry->config.front();
}

std::vector<SettingDifference> setting_differences(const Catalog& original, const Catalog& other) {
  std::vector<SettingDifference> differences;
  const auto add = [&](std::string name, const std::optional<ModelSetting>& ours,
                       const std::optional<ModelSetting>& theirs) {
    SettingDifference& added = differences.emplace_back(
        SettingDifference{std::move(name), setting_text(ours), setting_text(theirs)});
    if (added.other == added.original) added.other += " that differs";
  };
  // The converter leaves out some of a config's settings on purpose, so only between GGUF files does it count
  // that one is missing.
  const bool counts_missing = original.is_gguf && other.is_gguf && !architecture_name(original).empty() &&
                              !architecture_name(other).empty();
  std::set<std::string> compared;
  for (const HyperparameterKeys& entry : hyperparameter_keys()) {
    for (std::string& key : stored_keys_of(original, entry)) compared.insert(std::move(key));
    if (entry.which == Hyperparameter::vocabulary && differ_by_padding(original, other)) continue;
    const std::optional<ModelSetting> ours = hyperparameter(original, entry.which);
    const std::optional<ModelSetting> theirs = hyperparameter(other, entry.which);
    if (ours && theirs ? !are_same_setting(*ours, *theirs) : counts_missing && (ours || theirs))
      add(entry.title, ours, theirs);
  }
  if (original.is_gguf != other.is_gguf) return differences;
  for (const auto& [key, ours] : original.settings) {
    const auto theirs = other.settings.find(key);
    if (theirs != other.settings.end() && !compared.contains(key) &&
        !are_same_setting(ours, theirs->second) && says_what_is_computed(original, key))
      add(key, ours, theirs->second);
  }
  return differences;
}

}  // namespace quantscope
