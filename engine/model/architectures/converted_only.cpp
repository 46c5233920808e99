// Architectures that we can compare with their GGUF files, but cannot run.
#include "engine/model/architectures/known.h"
#include "engine/model/run_settings.h"

namespace quantscope {

Architecture mixtral_architecture() {
  return {{"mixtral"},
          "llama",
          llama_architecture().names,
          llama_architecture().changes,
          {{Hyperparameter::rope_base, 1e6}, {Hyperparameter::norm_epsilon, 1e-5}},
          nullptr,
          false,
          common_window};
}

Architecture qwen2_moe_architecture() {
  using enum WeightRole;
  const WeightNames shared_expert = {{"layers.#.mlp.shared_expert_gate", {shared_router}},
                                     {"layers.#.mlp.shared_expert.gate_proj", {shared_gate}},
                                     {"layers.#.mlp.shared_expert.up_proj", {shared_up}},
                                     {"layers.#.mlp.shared_expert.down_proj", {shared_down}}};
  return {{"qwen2_moe"},
          "qwen2moe",
          llama_names() + expert_names() + shared_expert,
          {},
          qwen2_architecture().defaults,
          nullptr,
          false,
          [](const RunSettings& settings, Count layer) {
            return settings.is_set("use_sliding_window") ? common_window(settings, layer) : 0;
          },
          qwen2_architecture().biased};
}

Architecture gemma_architecture() {
  using enum Hyperparameter;
  return {{"gemma"},
          "gemma",
          llama_names(),
          gemma_norm_changes(),
          {{rope_base, 1e4}, {norm_epsilon, 1e-6}, {head_size, 256}}};
}

Architecture gemma2_architecture() {
  return {{"gemma2"},
          "gemma2",
          gemma2_names(),
          gemma_norm_changes(),
          gemma_architecture().defaults,
          nullptr,
          false,
          [](const RunSettings& settings, Count layer) {
            return settings.slides(layer).value_or(layer % 2 == 0)
                       ? settings.count(Hyperparameter::sliding_window)
                       : 0;
          }};
}

Architecture phi3_architecture() {
  using enum WeightRole;
  WeightNames names = llama_names();
  std::erase_if(names, [](const WeightName& name) {
    const WeightRole role = name.roles.front();
    return role == query || role == key || role == value || role == gate || role == up;
  });
  return {{"phi3"},
          "phi3",
          names + WeightNames{{"layers.#.self_attn.qkv_proj", {qkv}}, {"layers.#.mlp.gate_up_proj", {up}}},
          {},
          {{Hyperparameter::rope_base, 1e4}, {Hyperparameter::norm_epsilon, 1e-5}},
          nullptr,
          false,
          common_window};
}

}  // namespace quantscope
