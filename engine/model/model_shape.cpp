#include "engine/model/model_shape.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/core/text.h"
#include "engine/model/architectures/known.h"
#include "engine/model/hyperparameters.h"

namespace quantscope {
namespace {

const Architecture& known_architecture(const Catalog& model, const RunSettings& settings) {
  if (const Architecture* architecture = architecture_of(model)) return *architecture;
  if (architecture_name(model).empty())
    settings.fail("it has no config.json with a model_type, and no GGUF header that names its architecture");
  std::vector<std::string> known;
  for (const Architecture& each : architectures()) known.emplace_back(each.model_types.front());
  settings.fail(fmt::format("the model type '{}' is not supported; the types are {}",
                            architecture_name(model), join_as_prose(known)));
}

// Where these types are silent, transformers does not take the number of heads, as it does for the others.
void require_kv_heads(const Catalog& model, const Architecture& architecture, const RunSettings& settings) {
  const std::string_view type = architecture.model_types.front();
  const bool is_implied = type == "llama" || type == "gpt2" || type == "phi3" ||
                          architecture.defaults.contains(Hyperparameter::kv_heads);
  if (!model.is_gguf && !is_implied && !settings.find("num_key_value_heads"))
    settings.fail("num_key_value_heads is missing from its settings");
}

}  // namespace

bool ModelShape::has(WeightRole role) const {
  return std::ranges::any_of(architecture->names,
                             [&](const WeightName& name) { return name.roles == std::vector{role}; });
}

std::vector<ModelShape::Weight> ModelShape::weights_of(Count layer) const {
  using enum WeightRole;
  std::vector<Weight> all;
  const auto add = [&](WeightRole role, Count outputs, Count inputs = 1) {
    if (has(role)) all.push_back({{role, false, layer}, {outputs, inputs}});
  };
  for (const WeightRole norm : {attention_norm, post_attention_norm, ffn_norm, post_ffn_norm})
    add(norm, width);
  for (const WeightRole norm : {query_norm, key_norm}) add(norm, head_size);
  add(qkv, (heads + 2 * kv_heads) * head_size, width);
  add(query, heads * head_size, width);
  for (const WeightRole role : {key, value}) add(role, kv_heads * head_size, width);
  add(attention_output, width, heads * head_size);
  if (!layers[layer].has_experts) {
    add(gate, ffn_width, width);
    // Phi-3 keeps its gate in the same matrix.
    add(up, has(gate) || is_gpt2() ? ffn_width : 2 * ffn_width, width);
    add(down, width, ffn_width);
    return all;
  }
  add(router, experts, width);
  add(shared_router, 1, width);
  for (const WeightRole role : {shared_gate, shared_up}) add(role, shared_expert_width, width);
  add(shared_down, width, shared_expert_width);
  for (Count expert = 0; expert < experts; ++expert) {
    for (const WeightRole role : {expert_gate, expert_up})
      all.push_back({{role, false, layer, expert}, {expert_width, width}});
    all.push_back({{expert_down, false, layer, expert}, {width, expert_width}});
  }
  return all;
}

std::vector<ModelShape::Weight> ModelShape::outer_weights() const {
  using enum WeightRole;
  std::vector<Weight> all = {{{embedding}, {vocabulary, width}}, {{output_norm}, {width, 1}}};
  if (has(positions)) all.push_back({{positions}, {*longest_context, width}});
  if (!ties_embeddings) all.push_back({{output}, {vocabulary, width}});
  return all;
}

ModelShape model_shape(const Catalog& model) {
  using enum Hyperparameter;
  using Role = WeightRole;
  const RunSettings settings(model, "sized");
  const auto size = [&](Hyperparameter which, Count most = Count{1} << 24U) {
    const Count value = settings.count(which);
    if (value > most)
      settings.fail(
          fmt::format("{} is above the limit of {}", hyperparameter_key(model, which), with_thousands(most)));
    return value;
  };
  constexpr Count kMostLayers = 1024;
  const Architecture& architecture = known_architecture(model, settings);
  require_kv_heads(model, architecture, settings);
  // Multimodal Gemma 3 configs leave out what equals transformers' defaults.
  const bool is_gemma_default = architecture.gguf_name == "gemma3" &&
                                settings.find("vision_config.model_type") && !settings.number(vocabulary);
  ModelShape shape{.architecture = &architecture,
                   .width = size(width),
                   .heads = size(heads),
                   .kv_heads = size(kv_heads),
                   .head_size = size(head_size),
                   .vocabulary = is_gemma_default ? 262'208 : size(vocabulary),
                   .biased = architecture.biased,
                   .ties_embeddings = model.ties_embeddings,
                   .caps_logits = settings.number(logit_softcap).value_or(0) != 0};
  if (shape.heads % shape.kv_heads != 0)
    settings.fail("its attention heads do not divide among its key-value heads");
  for (const auto& [which, value] : {std::pair(heads, shape.heads),
                                     {kv_heads, shape.kv_heads},
                                     {head_size, shape.head_size},
                                     {vocabulary, shape.vocabulary}}) {
    // GPT-2 has no such keys, and a head's size usually follows from the width.
    const std::string key = hyperparameter_key(model, which);
    if (!model.is_gguf && !shape.is_gpt2() && !model.settings.contains(key) &&
        (which != head_size || architecture.defaults.contains(which)))
      shape.implied.push_back(fmt::format("{} = {}", key, value));
  }
  if (shape.is_gpt2() || settings.number(context)) shape.longest_context = size(context, Count{1} << 30U);
  const bool is_mixture =
      shape.has(Role::router) && (settings.number(experts) || architecture.gguf_name != "llama" ||
                                  architecture_name(model) == "mixtral");
  for (Count layer = 0, count = size(layers, kMostLayers); layer < count; ++layer)
    shape.layers.push_back({architecture.window != nullptr ? architecture.window(settings, layer) : 0,
                            is_mixture && has_experts(settings, layer)});
  if (const Count window = std::ranges::max(shape.layers, {}, &ModelShape::OfLayer::window).window;
      window > 0 && !settings.number(sliding_window))
    shape.implied.push_back(fmt::format("sliding_window = {}", window));
  if (!std::ranges::all_of(shape.layers, &ModelShape::OfLayer::has_experts))
    shape.ffn_width = shape.is_gpt2() && !settings.number(ffn_width) ? 4 * shape.width : size(ffn_width);
  if (is_mixture) {
    shape.experts = size(experts, 100'000 / shape.layers.size());
    shape.experts_used = size(experts_used, shape.experts);
    shape.expert_width = size(architecture.gguf_name == "llama" ? ffn_width : expert_width);
    if (shape.has(Role::shared_up)) shape.shared_expert_width = size(shared_expert_width);
  }
  if (settings.is_set("attention_bias"))
    shape.biased.insert(shape.biased.end(), {Role::query, Role::key, Role::value, Role::attention_output});
  if (settings.is_set("mlp_bias"))
    shape.biased.insert(shape.biased.end(), {Role::gate, Role::up, Role::down});
  const ModelSetting gelu = std::string("gelu_new");
  shape.has_stepwise_gelu = shape.is_gpt2() && settings.find("activation_function").value_or(gelu) == gelu;
  return shape;
}

}  // namespace quantscope
