// Qwen2, whose projections have biases, and Qwen3, which normalizes each head of its queries and keys.
#include "engine/model/architectures/known.h"
#include "engine/model/graph_builder.h"

namespace quantscope {
namespace {

template <bool kHasHeadNorms>
void build_qwen(GraphBuilder& model) {
  const math::Activation activation = model.settings().activation("hidden_act", math::Activation::Kind::silu);
  const op::Rotate rope = model.rope();
  model.add_layers([&](Count layer) {
    const ValueId attended = model.rotary_attention(
        GraphBuilder::kInput, {rope, qwen_window(model.settings(), layer), kHasHeadNorms});
    const ValueId mixed = model.add(GraphBuilder::kInput, attended);
    model.add(mixed, model.gated_network(mixed, activation));
  });
}

}  // namespace

Count qwen_window(const RunSettings& settings, Count layer) {
  if (!settings.is_set("use_sliding_window") || !settings.is_set("sliding_window")) return 0;
  const bool is_late = static_cast<double>(layer) >= settings.number("max_window_layers").value_or(28);
  return settings.slides(layer).value_or(is_late) ? settings.count(Hyperparameter::sliding_window) : 0;
}

Architecture qwen2_architecture() {
  return {{"qwen2"},
          "qwen2",
          llama_names(),
          {},
          {{Hyperparameter::rope_base, 1e4}, {Hyperparameter::norm_epsilon, 1e-6}},
          build_qwen<false>,
          false,
          qwen_window,
          {WeightRole::query, WeightRole::key, WeightRole::value}};
}

Architecture qwen3_architecture() {
  using enum Hyperparameter;
  return {{"qwen3"},
          "qwen3",
          llama_names() + head_norm_names(),
          {},
          {{rope_base, 1e4}, {norm_epsilon, 1e-6}, {head_size, 128}},
          build_qwen<true>,
          false,
          qwen_window};
}

}  // namespace quantscope
