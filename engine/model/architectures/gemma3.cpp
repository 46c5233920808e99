// Gemma 3, most of whose layers have a sliding window and a rope of their own.
#include <cmath>

#include "engine/model/architectures/known.h"
#include "engine/model/graph_builder.h"
#include "engine/model/rope.h"

namespace quantscope {
namespace {

// Returns 0 for a layer without a sliding window.
Count gemma3_window(const RunSettings& settings, Count layer) {
  const double window =
      settings.number(Hyperparameter::sliding_window).value_or(settings.is_gguf() ? 0 : 4096);
  const std::string key = settings.is_gguf() ? "attention.sliding_window_pattern" : "sliding_window_pattern";
  const std::optional<ModelSetting> pattern = settings.find(key);
  std::optional<bool> slides =
      settings.slides(layer, pattern && std::holds_alternative<SettingList>(*pattern) ? key : "layer_types");
  if (!slides) slides = std::fmod(static_cast<double>(layer + 1), settings.number(key).value_or(6)) != 0;
  return *slides && window >= 1 ? static_cast<Count>(window) : 0;
}

double gemma3_query_scalar(const RunSettings& settings) {
  if (!settings.is_gguf()) return settings.number("query_pre_attn_scalar").value_or(256);
  // GGUF does not store it. llama.cpp knows the one model that is an exception by its depth.
  if (settings.count(Hyperparameter::layers) != 62) return settings.positive(Hyperparameter::head_size);
  return std::floor(settings.positive(Hyperparameter::width) / settings.positive(Hyperparameter::heads));
}

void build_gemma3(GraphBuilder& model) {
  const RunSettings& settings = model.settings();
  settings.refuse_if_set({"use_bidirectional_attention"});
  model.graph().embedding_scale = static_cast<float>(std::sqrt(settings.positive(Hyperparameter::width)));
  model.graph().logit_cap = static_cast<float>(settings.number(Hyperparameter::logit_softcap).value_or(0));
  const math::Activation activation =
      settings.activation("hidden_activation", math::Activation::Kind::gelu_tanh);
  const op::Rotate global = model.rope();
  const op::Rotate local = local_rope(settings, model.context());
  model.add_layers([&](Count layer) {
    const Count window = gemma3_window(settings, layer);
    const ValueId attended = model.rotary_attention(
        GraphBuilder::kInput,
        {window > 0 ? local : global, window, true, 1 / std::sqrt(gemma3_query_scalar(settings))});
    const ValueId mixed =
        model.add(GraphBuilder::kInput, model.norm(attended, WeightRole::post_attention_norm));
    model.add(mixed, model.norm(model.gated_network(mixed, activation), WeightRole::post_ffn_norm));
  });
}

}  // namespace

Architecture gemma3_architecture() {
  using enum Hyperparameter;
  return {.model_types = {"gemma3_text", "gemma3"},
          .gguf_name = "gemma3",
          .names = gemma2_names() + head_norm_names(),
          .changes = gemma_norm_changes(),
          .defaults = {{rope_base, 1e6},
                       {local_rope_base, 1e4},
                       {norm_epsilon, 1e-6},
                       {heads, 8},
                       {kv_heads, 4},
                       {head_size, 256},
                       {context, 131'072}},
          .build = build_gemma3,
          .drops_padding = true,
          .window = gemma3_window};
}

}  // namespace quantscope
