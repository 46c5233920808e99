// The parts from which an architecture puts its graph together. Each checks the shapes of the weights that it
// uses, and throws if one is missing or does not fit.
#pragma once

#include "engine/model/graph.h"
#include "engine/model/run_settings.h"
#include "engine/model/weight_places.h"

namespace quantscope {

// The sizes of a weight, whichever way round its file stores it.
struct WeightShape {
  Count outputs;
  Count inputs;  // 1 for a vector

  bool operator==(const WeightShape&) const = default;
};

WeightShape shape_of(const Catalog& catalog, const WeightPlace& place);

// Nodes are added to the present layer, and each function returns the value of its last node. A bias is used
// wherever the checkpoint has one.
class GraphBuilder {
 public:
  static constexpr ValueId kInput = 0;

  // All arguments must outlive the builder.
  GraphBuilder(const Architecture& architecture, const TensorSource& source, const WeightPlaces& places,
               const RunSettings& settings, Count context);

  [[nodiscard]] const RunSettings& settings() const { return settings_; }
  [[nodiscard]] Count context() const { return context_; }
  [[nodiscard]] Count head_size() const { return settings_.count(Hyperparameter::head_size); }
  [[nodiscard]] ModelGraph& graph() { return graph_; }

  // Makes every norm a layer norm. They are RMS norms otherwise.
  void use_layer_norms() { centres_ = true; }
  void use_position_embeddings();
  // Calls `add_nodes` for each layer, and then adds the final norm.
  void add_layers(const std::function<void(Count layer)>& add_nodes);

  ValueId norm(ValueId input, WeightRole role);
  ValueId linear(ValueId input, WeightRole role);
  ValueId columns(ValueId input, Range wanted);
  ValueId activate(ValueId input, math::Activation activation);
  ValueId add(ValueId residual, ValueId change);
  // Without a scale, it is one over the root of a head's size. A window of 0 is unlimited.
  ValueId attend(ValueId queries, ValueId keys, ValueId values, Count window, std::optional<double> scale);

  [[nodiscard]] op::Rotate rope() const;

  struct RotaryAttention {
    op::Rotate rope;
    Count window = 0;
    bool has_head_norms = false;
    std::optional<double> scale;
  };
  // The attention of Llama and its kin, from its norm to its output matrix. The caller adds the residual.
  ValueId rotary_attention(ValueId input, const RotaryAttention& how);
  // The same for a gated feed-forward network.
  ValueId gated_network(ValueId input, math::Activation activation);
  // A mixture of such networks, with its norm and its router. It adds the residual itself.
  ValueId add_experts(ValueId residual, bool renormalises, math::Activation activation);

 private:
  ValueId add_node(Node node);
  [[nodiscard]] Count width_of(ValueId value) const;
  [[nodiscard]] WeightId in_layer(WeightRole role) const { return {role, false, layer_.index}; }
  [[nodiscard]] const WeightPlace& place_of(const WeightId& weight) const;
  // Checks the weight and its bias, lists both in the layer, and returns the number of outputs.
  Count use(const WeightId& weight, Count inputs, std::optional<Count> outputs = {});
  void require_shape(const WeightId& weight, WeightShape expected) const;

  const Architecture& architecture_;
  const TensorSource& source_;
  const WeightPlaces& places_;
  const RunSettings& settings_;
  Count context_;
  bool centres_ = false;
  ModelGraph graph_;
  Layer layer_;
};

}  // namespace quantscope
