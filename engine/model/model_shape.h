// The sizes of a language model, from its settings alone.
#pragma once

#include "engine/model/graph_builder.h"

namespace quantscope {

struct ModelShape {
  struct Weight {
    WeightId id;
    WeightShape shape;
  };
  struct OfLayer {
    Count window = 0;  // 0 if it attends to the whole context
    bool has_experts = false;
  };

  const Architecture* architecture = nullptr;
  Count width = 0;
  Count heads = 0;
  Count kv_heads = 0;
  Count head_size = 0;
  Count vocabulary = 0;
  Count ffn_width = 0;  // 0 if every layer has experts, as the next four are if none has
  Count experts = 0;
  Count experts_used = 0;
  Count expert_width = 0;
  Count shared_expert_width = 0;
  std::optional<Count> longest_context;
  std::vector<OfLayer> layers;
  std::vector<WeightRole> biased;
  std::vector<std::string> implied;  // sizes that the config leaves to transformers, such as "head_dim = 256"
  bool ties_embeddings = false;
  bool caps_logits = false;
  // transformers computes GPT-2's GELU in several operations, and not in one.
  bool has_stepwise_gelu = false;

  [[nodiscard]] bool has(WeightRole role) const;
  // GPT-2 alone has learned positions, layer norms, and networks without a gate.
  [[nodiscard]] bool is_gpt2() const { return has(WeightRole::positions); }
  // These leave out the biases. The second also leaves out a tied output layer.
  [[nodiscard]] std::vector<Weight> weights_of(Count layer) const;
  [[nodiscard]] std::vector<Weight> outer_weights() const;
};

// Throws an error that names the cause if the architecture is not known, or a size is missing.
ModelShape model_shape(const Catalog& model);

}  // namespace quantscope
