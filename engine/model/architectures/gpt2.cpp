// GPT-2, which has learned positions, layer norms, and one matrix for its queries, keys and values.
#include <cmath>

#include "engine/model/architectures/known.h"
#include "engine/model/graph_builder.h"

namespace quantscope {
namespace {

void build_gpt2(GraphBuilder& model) {
  using enum WeightRole;
  const RunSettings& settings = model.settings();
  model.use_layer_norms();
  model.use_position_embeddings();
  const math::Activation activation =
      settings.activation("activation_function", math::Activation::Kind::gelu_tanh);
  const Count width = model.graph().width;
  const bool scales = settings.number("scale_attn_weights").value_or(1) != 0;
  model.add_layers([&](Count layer) {
    double scale = scales ? 1 / std::sqrt(static_cast<double>(model.head_size())) : 1;
    if (settings.is_set("scale_attn_by_inverse_layer_idx")) scale /= static_cast<double>(layer + 1);
    const ValueId all = model.linear(model.norm(GraphBuilder::kInput, attention_norm), qkv);
    const ValueId queries = model.columns(all, {0, width});
    const ValueId keys = model.columns(all, {width, 2 * width});
    const ValueId attended =
        model.attend(queries, keys, model.columns(all, {2 * width, 3 * width}), 0, scale);
    const ValueId mixed = model.add(GraphBuilder::kInput, model.linear(attended, attention_output));
    const ValueId hidden = model.activate(model.linear(model.norm(mixed, ffn_norm), up), activation);
    model.add(mixed, model.linear(hidden, down));
  });
}

}  // namespace

Architecture gpt2_architecture() {
  using enum WeightRole;
  using enum WeightChange;
  return {{"gpt2"},
          "gpt2",
          {{"wte", {embedding}},
           {"wpe", {positions}},
           {"ln_f", {output_norm}},
           {"lm_head", {output}},
           {"h.#.ln_1", {attention_norm}},
           {"h.#.attn.c_attn", {qkv}},
           {"h.#.attn.c_proj", {attention_output}},
           {"h.#.ln_2", {ffn_norm}},
           {"h.#.mlp.c_fc", {up}},
           {"h.#.mlp.c_proj", {down}}},
          {{qkv, transposed}, {attention_output, transposed}, {up, transposed}, {down, transposed}},
          {{Hyperparameter::norm_epsilon, 1e-5}},
          build_gpt2,
          false,
          nullptr,
          {attention_norm, qkv, attention_output, ffn_norm, up, down, output_norm}};
}

}  // namespace quantscope
