#include "engine/analyses/memory/scenario.h"

#include <algorithm>

#include "engine/checkpoints/load_format.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

bool takes_adapter(const ModelShape& model, const ModelShape::Weight& weight) {
  using enum WeightRole;
  const WeightRole role = weight.id.role;
  const bool is_of_attention = role == query || role == key || role == value || role == attention_output;
  return weight.shape.inputs > 1 && (model.experts == 0 || is_of_attention);
}

// Counts the bytes that each part of the model keeps for one token.
class KeptForToken {
 public:
  explicit KeptForToken(const Scenario& scenario)
      : scenario_(scenario),
        model_(scenario.model),
        bytes_(scenario.value_bytes),
        trains_all_(!scenario.has_adapters()) {}

  [[nodiscard]] Count layer(Count index) const {
    using enum WeightRole;
    const Count width = model_.width;
    // Under LoRA nothing before the first matrix has a gradient.
    const Count norms = (model_.has(post_ffn_norm) ? 4 : 2) - (index == 0 && !trains_all_ ? 1 : 0);
    // A matrix's input is kept only if the matrix is trained or has an adapter.
    const Count inputs = (trains_networks() ? 2 : 1) * bytes_ * width;
    const bool is_dense = !model_.layers[index].has_experts;
    const Count adapters = (model_.has(qkv) ? 2 : 4) + (!trains_networks() ? 0 : model_.has(gate) ? 3 : 2);
    return norms * norm(width, 1) + inputs + attention(model_.layers[index].window) +
           (is_dense ? network(model_.ffn_width) : experts()) +
           (trains_all_ ? 0 : adapters * scenario_.rank * bytes_);
  }

  // The loss keeps the log-probabilities in float32.
  [[nodiscard]] Count head() const {
    return norm(model_.width, 1) + (trains_all_ ? bytes_ * model_.width : 0) +
           model_.vocabulary * (sizeof(float) + (model_.caps_logits ? bytes_ : 0));
  }

 private:
  [[nodiscard]] bool trains_networks() const { return trains_all_ || model_.experts == 0; }

  // An RMS norm keeps its input in float32, and the normalized values too if its weight is trained.
  [[nodiscard]] Count norm(Count width, Count runs) const {
    if (model_.is_gpt2()) return bytes_ * (width + 2);
    const bool scales_in_float32 =
        model_.architecture->changes.contains(WeightRole::attention_norm);  // Gemma does.
    return sizeof(float) * (width + runs) +
           (trains_all_ ? (scales_in_float32 ? sizeof(float) : bytes_) * width : 0);
  }

  // It keeps the queries, keys, values and output. A sliding window needs a mask, and keys and values for
  // every head.
  [[nodiscard]] Count attention(Count window) const {
    const bool has_mask = window > 0 && scenario_.context >= window;
    const Count queries = model_.heads * model_.head_size;
    const Count keys = model_.kv_heads * model_.head_size;
    const Count head_norms =
        model_.has(WeightRole::query_norm) ? norm(queries, model_.heads) + norm(keys, model_.kv_heads) : 0;
    return bytes_ * (2 * queries + (has_mask ? 2 * queries + scenario_.context : 2 * keys)) +
           sizeof(float) * model_.heads + head_norms;
  }

  // A gated network keeps the gate, its activation, the other factor and their product.
  [[nodiscard]] Count network(Count width) const {
    return bytes_ * width *
           (!model_.is_gpt2()          ? (trains_networks() ? 4 : 3)
            : model_.has_stepwise_gelu ? 5
                                       : 2);
  }

  // Each expert of a token keeps that too, and its output, and if it is trained its input.
  [[nodiscard]] Count experts() const {
    const Count each = network(model_.expert_width) + (trains_all_ ? 2 : 1) * bytes_ * model_.width;
    const Count shared =
        model_.shared_expert_width > 0 ? network(model_.shared_expert_width) + bytes_ * model_.width : 0;
    return model_.experts_used * each + sizeof(float) * model_.experts + shared;
  }

  const Scenario& scenario_;
  const ModelShape& model_;
  Count bytes_;
  bool trains_all_;
};

}  // namespace

ValueStorage parse_storage(const std::string& spec) {
  static const std::map<std::string, Count> kPlain = {{"f32", 4}, {"bf16", 2}, {"f16", 2}, {"source", 0}};
  const auto plain = kPlain.find(lower_case(trim(spec)));
  return plain != kPlain.end() ? ValueStorage{spec, std::nullopt, plain->second}
                               : ValueStorage{spec, load_format(spec)};
}

std::vector<std::pair<WeightId, Count>> Scenario::adapters() const {
  std::vector<std::pair<WeightId, Count>> all;
  for (Count layer = 0; has_adapters() && layer < model.layers.size(); ++layer) {
    for (const ModelShape::Weight& weight : model.weights_of(layer)) {
      if (takes_adapter(model, weight))
        all.insert(all.end(),
                   {{weight.id, rank * weight.shape.inputs}, {weight.id, rank * weight.shape.outputs}});
    }
  }
  return all;
}

double Scenario::activation_bytes() const {
  if (is_serving()) return 0;
  const KeptForToken kept(*this);
  auto for_token = static_cast<double>(kept.head());
  for (Count layer = 0; layer < model.layers.size(); ++layer)
    for_token += static_cast<double>(has_checkpoints ? value_bytes * model.width : kept.layer(layer));
  return for_token * static_cast<double>(batch * context);
}

double Scenario::largest_layer_bytes() const {
  const KeptForToken kept(*this);
  Count largest = 0;
  for (Count layer = 0; layer < model.layers.size(); ++layer) largest = std::max(largest, kept.layer(layer));
  return static_cast<double>(largest) * static_cast<double>(batch * context);
}

double Scenario::kv_bytes() const {
  if (!is_serving()) return 0;
  // Each head of each token is quantized by itself.
  const Count head_bytes = kv.format ? stored_size(*kv.format, model.head_size, model.head_size).total()
                                     : kv.plain_bytes * model.head_size;
  Count tokens = 0;
  for (const ModelShape::OfLayer& layer : model.layers)
    tokens += layer.window > 0 ? std::min(layer.window, context) : context;
  return 2 * static_cast<double>(tokens) * static_cast<double>(batch) *
         static_cast<double>(model.kv_heads * head_bytes);
}

}  // namespace quantscope
