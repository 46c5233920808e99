// Llama, and Mistral, which adds a sliding window.
#include "engine/model/architectures/known.h"
#include "engine/model/graph_builder.h"

namespace quantscope {
namespace {

void build_llama_with(GraphBuilder& model, Count window) {
  const math::Activation activation = model.settings().activation("hidden_act", math::Activation::Kind::silu);
  const op::Rotate rope = model.rope();
  model.add_layers([&](Count) {
    const ValueId mixed =
        model.add(GraphBuilder::kInput, model.rotary_attention(GraphBuilder::kInput, {rope, window}));
    model.add(mixed, model.gated_network(mixed, activation));
  });
}

void build_llama(GraphBuilder& model) {
  model.settings().refuse_if_set({"expert_count"});
  build_llama_with(model, 0);
}

void build_mistral(GraphBuilder& model) {
  const RunSettings& settings = model.settings();
  // With this list, transformers runs the model as a Ministral.
  if (settings.find("layer_types")) settings.refuse("layer_types");
  build_llama_with(model, common_window(settings, 0));
}

}  // namespace

Count common_window(const RunSettings& settings, Count layer) {
  return settings.is_set("sliding_window") && settings.slides(layer).value_or(true)
             ? settings.count(Hyperparameter::sliding_window)
             : 0;
}

Architecture llama_architecture() {
  // GGUF calls Mixtral a Llama, so the names include its experts.
  return {{"llama"},
          "llama",
          llama_names() + expert_names(),
          {{WeightRole::query, WeightChange::paired_rows}, {WeightRole::key, WeightChange::paired_rows}},
          {{Hyperparameter::rope_base, 1e4}, {Hyperparameter::norm_epsilon, 1e-6}},
          build_llama};
}

Architecture mistral_architecture() {
  Architecture mistral = llama_architecture();
  mistral.model_types = {"mistral"};
  mistral.build = build_mistral;
  mistral.window = common_window;
  return mistral;
}

}  // namespace quantscope
