// Qwen3 with mixtures of experts in the place of some or all of its feed-forward networks.
#include <algorithm>
#include <cmath>

#include "engine/model/architectures/known.h"
#include "engine/model/graph_builder.h"

namespace quantscope {
namespace {

Count qwen3_moe_window(const RunSettings& settings, Count /*layer*/) {
  return settings.is_set("use_sliding_window") && settings.is_set("sliding_window")
             ? settings.count(Hyperparameter::sliding_window)
             : 0;
}

void build_qwen3_moe(GraphBuilder& model) {
  const RunSettings& settings = model.settings();
  const math::Activation activation = settings.activation("hidden_act", math::Activation::Kind::silu);
  const GraphBuilder::RotaryAttention attention{model.rope(), qwen3_moe_window(settings, 0), true};
  model.add_layers([&](Count layer) {
    const ValueId mixed =
        model.add(GraphBuilder::kInput, model.rotary_attention(GraphBuilder::kInput, attention));
    if (has_experts(settings, layer)) {
      // GGUF has no such setting, and llama.cpp always renormalises.
      model.add_experts(mixed, settings.is_gguf() || settings.is_set("norm_topk_prob"), activation);
    } else {
      model.add(mixed, model.gated_network(mixed, activation));
    }
  });
}

}  // namespace

bool has_experts(const RunSettings& settings, Count layer) {
  const ModelSetting dense = settings.find("mlp_only_layers").value_or(SettingList());
  if (!std::holds_alternative<SettingList>(dense)) settings.refuse("mlp_only_layers");
  const auto index = static_cast<double>(layer);
  return std::ranges::count(std::get<SettingList>(dense).numbers, index) == 0 &&
         std::fmod(index + 1, settings.number("decoder_sparse_step").value_or(1)) == 0;
}

Architecture qwen3_moe_architecture() {
  return {{"qwen3_moe"},
          "qwen3moe",
          llama_names() + head_norm_names() + expert_names(),
          {},
          {{Hyperparameter::rope_base, 1e4}, {Hyperparameter::norm_epsilon, 1e-6}},
          build_qwen3_moe,
          false,
          qwen3_moe_window};
}

}  // namespace quantscope
