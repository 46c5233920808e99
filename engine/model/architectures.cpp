#include "engine/model/architectures.h"

#include <algorithm>
#include <array>

#include "engine/core/setting_values.h"
#include "engine/core/text.h"
#include "engine/model/architectures/known.h"

namespace quantscope {
namespace {

// Of two entries with one pattern, the first whose roles the architecture has applies.
const WeightNames& gguf_weight_names() {
  using enum WeightRole;
  static const WeightNames names = {{"token_embd", {embedding}},
                                    {"position_embd", {positions}},
                                    {"output_norm", {output_norm}},
                                    {"output", {output}},
                                    {"blk.#.attn_norm", {attention_norm}},
                                    {"blk.#.attn_q", {query}},
                                    {"blk.#.attn_k", {key}},
                                    {"blk.#.attn_v", {value}},
                                    {"blk.#.attn_qkv", {qkv}},
                                    {"blk.#.attn_qkv", {query, key, value}},
                                    {"blk.#.attn_q_norm", {query_norm}},
                                    {"blk.#.attn_k_norm", {key_norm}},
                                    {"blk.#.attn_output", {attention_output}},
                                    {"blk.#.post_attention_norm", {post_attention_norm}},
                                    {"blk.#.ffn_norm", {ffn_norm}},
                                    {"blk.#.ffn_gate", {gate}},
                                    {"blk.#.ffn_up", {up}},
                                    {"blk.#.ffn_down", {down}},
                                    {"blk.#.post_ffw_norm", {post_ffn_norm}},
                                    {"blk.#.ffn_gate_inp", {router}},
                                    {"blk.#.ffn_gate_exps", {expert_gate}},
                                    {"blk.#.ffn_up_exps", {expert_up}},
                                    {"blk.#.ffn_down_exps", {expert_down}},
                                    {"blk.#.ffn_gate_inp_shexp", {shared_router}},
                                    {"blk.#.ffn_gate_shexp", {shared_gate}},
                                    {"blk.#.ffn_up_shexp", {shared_up}},
                                    {"blk.#.ffn_down_shexp", {shared_down}}};
  return names;
}

bool has_weight_role(const Architecture& architecture, WeightRole role) {
  return std::ranges::any_of(
      architecture.names, [&](const WeightName& name) { return std::ranges::count(name.roles, role) > 0; });
}

// A tensor's name, taken apart as WeightName describes.
struct ParsedWeightName {
  std::string pattern;
  std::vector<Count> numbers;
  bool is_bias = false;
};

ParsedWeightName parse_weight_name(const std::string& name) {
  constexpr std::array kWrappers = {"model",      "transformer", "language_model",
                                    "text_model", "module",      "base_model",
                                    "_orig_mod",  "state_dict",  "model_state_dict"};
  std::vector<std::string> parts = split(name, '.');
  parts.erase(parts.begin(), std::ranges::find_if(parts, [&](const std::string& part) {
                return std::ranges::count(kWrappers, part) == 0;
              }));
  ParsedWeightName parsed;
  for (std::string& part : parts) {
    if (const std::optional<Count> number = parse_count(part)) {
      parsed.numbers.push_back(*number);
      part = "#";
    }
  }
  const auto drop_last = [&](std::string_view part) {
    const bool is_last = !parts.empty() && parts.back() == part;
    if (is_last) parts.pop_back();
    return is_last;
  };
  if (parsed.numbers.size() == 2) drop_last("#");
  parsed.is_bias = !drop_last("weight") && drop_last("bias");
  parsed.pattern = join(parts, ".");
  return parsed;
}

}  // namespace

const std::vector<Architecture>& architectures() {
  // Of two entries with one name in GGUF, the first applies to such a file.
  static const std::vector<Architecture> all = {
      llama_architecture(),     mistral_architecture(), mixtral_architecture(),   qwen2_architecture(),
      qwen2_moe_architecture(), qwen3_architecture(),   qwen3_moe_architecture(), gemma_architecture(),
      gemma2_architecture(),    gemma3_architecture(),  phi3_architecture(),      gpt2_architecture()};
  return all;
}

std::string architecture_name(const Catalog& catalog) {
  for (const char* key : {"general.architecture", "text_config.model_type", "model_type"}) {
    if (const auto* name = find_setting<std::string>(catalog.settings, key)) return *name;
  }
  return {};
}

const Architecture* architecture_of(const Catalog& catalog) {
  const std::string name = architecture_name(catalog);
  const auto found = std::ranges::find_if(architectures(), [&](const Architecture& each) {
    return catalog.is_gguf ? each.gguf_name == name : std::ranges::count(each.model_types, name) > 0;
  });
  return found != architectures().end() ? &*found : nullptr;
}

std::vector<WeightId> weights_named(const Architecture& architecture, Naming naming,
                                    const std::string& name) {
  const auto [pattern, numbers, is_bias] = parse_weight_name(name);
  std::vector<WeightId> weights;
  for (const WeightName& known : naming == Naming::gguf ? gguf_weight_names() : architecture.names) {
    if (known.pattern != pattern || !has_weight_role(architecture, known.roles.front())) continue;
    for (const WeightRole role : known.roles) {
      weights.push_back({role, is_bias, numbers.empty() ? 0 : numbers[0]});
      if (numbers.size() > 1) weights.back().expert = numbers[1];
    }
    break;
  }
  return weights;
}

std::string weight_name(const Architecture& architecture, Naming naming, const WeightId& weight) {
  const WeightNames& names = naming == Naming::gguf ? gguf_weight_names() : architecture.names;
  std::string name(std::ranges::find(names, std::vector{weight.role}, &WeightName::roles)->pattern);
  for (const Count number : {weight.layer, weight.expert.value_or(0)}) {
    if (const std::size_t at = name.find('#'); at != std::string::npos)
      name.replace(at, 1, std::to_string(number));
  }
  return name + (weight.is_bias ? ".bias" : ".weight");
}

WeightChange change_of(const Architecture& architecture, const WeightId& weight) {
  const auto found = architecture.changes.find(weight.role);
  if (found == architecture.changes.end()) return WeightChange::none;
  return weight.is_bias && found->second != WeightChange::paired_rows ? WeightChange::none : found->second;
}

}  // namespace quantscope
