#include "engine/model/architectures.h"

#include <algorithm>
#include <array>

#include "engine/core/setting_values.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

using WeightNames = std::vector<WeightName>;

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

WeightNames all_weight_names(std::initializer_list<WeightNames> groups) {
  WeightNames all;
  for (const WeightNames& group : groups) all.insert(all.end(), group.begin(), group.end());
  return all;
}

std::vector<Architecture> make_architectures() {
  using enum WeightRole;
  using enum WeightChange;
  using enum Hyperparameter;
  const WeightNames decoder = {{"embed_tokens", {embedding}},
                               {"norm", {output_norm}},
                               {"lm_head", {output}},
                               {"layers.#.input_layernorm", {attention_norm}},
                               {"layers.#.self_attn.o_proj", {attention_output}},
                               {"layers.#.mlp.down_proj", {down}}};
  const WeightNames projections = {{"layers.#.self_attn.q_proj", {query}},
                                   {"layers.#.self_attn.k_proj", {key}},
                                   {"layers.#.self_attn.v_proj", {value}},
                                   {"layers.#.mlp.gate_proj", {gate}},
                                   {"layers.#.mlp.up_proj", {up}}};
  const WeightNames fused_projections = {{"layers.#.self_attn.qkv_proj", {qkv}},
                                         {"layers.#.mlp.gate_up_proj", {up}}};
  const WeightNames second_norm = {{"layers.#.post_attention_layernorm", {ffn_norm}}};
  const WeightNames four_norms = {{"layers.#.post_attention_layernorm", {post_attention_norm}},
                                  {"layers.#.pre_feedforward_layernorm", {ffn_norm}},
                                  {"layers.#.post_feedforward_layernorm", {post_ffn_norm}}};
  const WeightNames head_norms = {{"layers.#.self_attn.q_norm", {query_norm}},
                                  {"layers.#.self_attn.k_norm", {key_norm}}};
  const WeightNames mixture = {{"layers.#.mlp.gate", {router}},
                               {"layers.#.mlp.experts.#.gate_proj", {expert_gate}},
                               {"layers.#.mlp.experts.#.up_proj", {expert_up}},
                               {"layers.#.mlp.experts.#.down_proj", {expert_down}},
                               {"layers.#.mlp.experts.gate_up_proj", {expert_gate, expert_up}},
                               {"layers.#.mlp.experts.down_proj", {expert_down}},
                               {"layers.#.block_sparse_moe.gate", {router}},
                               {"layers.#.block_sparse_moe.experts.#.w1", {expert_gate}},
                               {"layers.#.block_sparse_moe.experts.#.w3", {expert_up}},
                               {"layers.#.block_sparse_moe.experts.#.w2", {expert_down}}};
  const WeightNames shared_expert = {{"layers.#.mlp.shared_expert_gate", {shared_router}},
                                     {"layers.#.mlp.shared_expert.gate_proj", {shared_gate}},
                                     {"layers.#.mlp.shared_expert.up_proj", {shared_up}},
                                     {"layers.#.mlp.shared_expert.down_proj", {shared_down}}};
  const WeightNames gpt2 = {{"wte", {embedding}},
                            {"wpe", {positions}},
                            {"ln_f", {output_norm}},
                            {"lm_head", {output}},
                            {"h.#.ln_1", {attention_norm}},
                            {"h.#.attn.c_attn", {qkv}},
                            {"h.#.attn.c_proj", {attention_output}},
                            {"h.#.ln_2", {ffn_norm}},
                            {"h.#.mlp.c_fc", {up}},
                            {"h.#.mlp.c_proj", {down}}};
  const WeightNames llama = all_weight_names({decoder, projections, second_norm});
  const WeightNames gemma2 = all_weight_names({decoder, projections, four_norms});

  using Changes = std::map<WeightRole, WeightChange>;
  const Changes paired = {{query, paired_rows}, {key, paired_rows}};
  const Changes norms = {{output_norm, plus_one},  {attention_norm, plus_one},
                         {query_norm, plus_one},   {key_norm, plus_one},
                         {ffn_norm, plus_one},     {post_attention_norm, plus_one},
                         {post_ffn_norm, plus_one}};
  const Changes conv1d = {
      {qkv, transposed}, {attention_output, transposed}, {up, transposed}, {down, transposed}};

  using Defaults = std::map<Hyperparameter, double>;
  const Defaults usual = {{rope_base, 1e4}, {norm_epsilon, 1e-6}};
  const Defaults gemma = {{rope_base, 1e4}, {norm_epsilon, 1e-6}, {head_size, 256}};
  const Defaults gemma3 = {{rope_base, 1e6}, {local_rope_base, 1e4}, {norm_epsilon, 1e-6}, {heads, 8},
                           {kv_heads, 4},    {head_size, 256},       {context, 131'072}};

  // GGUF calls Mixtral a Llama, so the first entry has its experts too.
  return {
      {{"llama", "mistral"}, "llama", all_weight_names({llama, mixture}), paired, usual},
      {{"mixtral"},
       "llama",
       all_weight_names({llama, mixture}),
       paired,
       {{rope_base, 1e6}, {norm_epsilon, 1e-5}}},
      {{"qwen2"}, "qwen2", llama, {}, usual},
      {{"qwen2_moe"}, "qwen2moe", all_weight_names({llama, mixture, shared_expert}), {}, usual},
      {{"qwen3"},
       "qwen3",
       all_weight_names({llama, head_norms}),
       {},
       {{rope_base, 1e4}, {norm_epsilon, 1e-6}, {head_size, 128}}},
      {{"qwen3_moe"}, "qwen3moe", all_weight_names({llama, head_norms, mixture}), {}, usual},
      {{"gemma"}, "gemma", llama, norms, gemma},
      {{"gemma2"}, "gemma2", gemma2, norms, gemma},
      {{"gemma3_text", "gemma3"}, "gemma3", all_weight_names({gemma2, head_norms}), norms, gemma3, true},
      {{"phi3"},
       "phi3",
       all_weight_names({decoder, fused_projections, second_norm}),
       {},
       {{rope_base, 1e4}, {norm_epsilon, 1e-5}}},
      {{"gpt2"}, "gpt2", gpt2, conv1d, {{norm_epsilon, 1e-5}}},
  };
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
  static const std::vector<Architecture> all = make_architectures();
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

WeightChange change_of(const Architecture& architecture, const WeightId& weight) {
  const auto found = architecture.changes.find(weight.role);
  if (found == architecture.changes.end()) return WeightChange::none;
  return weight.is_bias && found->second != WeightChange::paired_rows ? WeightChange::none : found->second;
}

}  // namespace quantscope
