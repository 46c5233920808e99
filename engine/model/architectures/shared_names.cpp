// The names that Hugging Face's checkpoints of many architectures share.
#include "engine/model/architectures/known.h"

namespace quantscope {

WeightNames operator+(WeightNames first, const WeightNames& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

WeightNames llama_names() {
  using enum WeightRole;
  return {{"embed_tokens", {embedding}},
          {"norm", {output_norm}},
          {"lm_head", {output}},
          {"layers.#.input_layernorm", {attention_norm}},
          {"layers.#.self_attn.q_proj", {query}},
          {"layers.#.self_attn.k_proj", {key}},
          {"layers.#.self_attn.v_proj", {value}},
          {"layers.#.self_attn.o_proj", {attention_output}},
          {"layers.#.post_attention_layernorm", {ffn_norm}},
          {"layers.#.mlp.gate_proj", {gate}},
          {"layers.#.mlp.up_proj", {up}},
          {"layers.#.mlp.down_proj", {down}}};
}

WeightNames gemma2_names() {
  using enum WeightRole;
  WeightNames names = llama_names();
  std::erase_if(names, [](const WeightName& name) { return name.roles.front() == ffn_norm; });
  return names + WeightNames{{"layers.#.post_attention_layernorm", {post_attention_norm}},
                             {"layers.#.pre_feedforward_layernorm", {ffn_norm}},
                             {"layers.#.post_feedforward_layernorm", {post_ffn_norm}}};
}

WeightNames head_norm_names() {
  return {{"layers.#.self_attn.q_norm", {WeightRole::query_norm}},
          {"layers.#.self_attn.k_norm", {WeightRole::key_norm}}};
}

WeightNames expert_names() {
  using enum WeightRole;
  return {{"layers.#.mlp.gate", {router}},
          {"layers.#.mlp.experts.#.gate_proj", {expert_gate}},
          {"layers.#.mlp.experts.#.up_proj", {expert_up}},
          {"layers.#.mlp.experts.#.down_proj", {expert_down}},
          {"layers.#.mlp.experts.gate_up_proj", {expert_gate, expert_up}},
          {"layers.#.mlp.experts.down_proj", {expert_down}},
          {"layers.#.mlp.switch_mlp.gate_proj", {expert_gate}},
          {"layers.#.mlp.switch_mlp.up_proj", {expert_up}},
          {"layers.#.mlp.switch_mlp.down_proj", {expert_down}},
          {"layers.#.block_sparse_moe.gate", {router}},
          {"layers.#.block_sparse_moe.experts.#.w1", {expert_gate}},
          {"layers.#.block_sparse_moe.experts.#.w3", {expert_up}},
          {"layers.#.block_sparse_moe.experts.#.w2", {expert_down}}};
}

std::map<WeightRole, WeightChange> gemma_norm_changes() {
  using enum WeightRole;
  std::map<WeightRole, WeightChange> changes;
  for (const WeightRole role :
       {output_norm, attention_norm, query_norm, key_norm, ffn_norm, post_attention_norm, post_ffn_norm})
    changes[role] = WeightChange::plus_one;
  return changes;
}

}  // namespace quantscope
