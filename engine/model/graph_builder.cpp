#include "engine/model/graph_builder.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/backends/model_kernels.h"
#include "engine/core/tensor_view.h"
#include "engine/model/rope.h"

namespace quantscope {

WeightShape shape_of(const Catalog& catalog, const WeightPlace& place) {
  const TensorInfo& info = catalog.tensors[place.tensor];
  const WeightShape stored{place.rows.size(), info.elements / std::max<Count>(info.shape.front(), 1)};
  return place.has_outputs_last(catalog) ? WeightShape{stored.inputs, stored.outputs} : stored;
}

GraphBuilder::GraphBuilder(const Architecture& architecture, const TensorSource& source,
                           const WeightPlaces& places, const RunSettings& settings, Count context)
    : architecture_(architecture), source_(source), places_(places), settings_(settings), context_(context) {
  graph_.width = settings.count(Hyperparameter::width);
  graph_.vocabulary = shape_of(source.catalog(), place_of({WeightRole::embedding})).outputs;
  for (const WeightRole role : {WeightRole::embedding, WeightRole::output})
    require_shape({role}, {graph_.vocabulary, graph_.width});
  if (places.contains({WeightRole::output, true})) settings.fail("its output layer has a bias");
  if (head_size() > kLargestHead)
    settings.fail(fmt::format("its heads have {} values, and the limit is {}", head_size(), kLargestHead));
}

void GraphBuilder::use_position_embeddings() {
  const Count positions = shape_of(source_.catalog(), place_of({WeightRole::positions})).outputs;
  require_shape({WeightRole::positions}, {positions, graph_.width});
  if (context_ > positions)
    settings_.fail(
        fmt::format("it has embeddings for {} positions, so the context cannot be {}", positions, context_));
  graph_.has_position_embeddings = true;
}

void GraphBuilder::add_layers(const std::function<void(Count)>& add_nodes) {
  for (Count index = 0; index < settings_.count(Hyperparameter::layers); ++index) {
    layer_.index = index;
    add_nodes(index);
    graph_.layers.push_back(std::exchange(layer_, {}));
  }
  norm(kInput, WeightRole::output_norm);
  graph_.final_norm = std::exchange(layer_, {});
}

ValueId GraphBuilder::norm(ValueId input, WeightRole role) {
  const bool is_of_heads = role == WeightRole::query_norm || role == WeightRole::key_norm;
  const Count length = use(in_layer(role), 1, is_of_heads ? head_size() : width_of(input));
  if (width_of(input) % length != 0) settings_.fail("its queries or keys are not made of whole heads");
  const auto epsilon = static_cast<float>(settings_.positive(Hyperparameter::norm_epsilon));
  return add_node({op::Normalize{in_layer(role), epsilon, centres_}, {input}, width_of(input)});
}

ValueId GraphBuilder::linear(ValueId input, WeightRole role) {
  std::optional<Count> expected;
  if (role == WeightRole::attention_output || role == WeightRole::down) expected = graph_.width;
  if (role == WeightRole::qkv) expected = 3 * graph_.width;
  if (role == WeightRole::query) expected = settings_.count(Hyperparameter::heads) * head_size();
  if (role == WeightRole::key || role == WeightRole::value)
    expected = settings_.count(Hyperparameter::kv_heads) * head_size();
  if (role == WeightRole::router) expected = settings_.count(Hyperparameter::experts);
  const Count outputs = use(in_layer(role), width_of(input), expected);
  layer_.multiplications += static_cast<double>(outputs * width_of(input));
  return add_node({op::Linear{in_layer(role)}, {input}, outputs});
}

ValueId GraphBuilder::columns(ValueId input, Range wanted) {
  return add_node({op::Columns{wanted.begin}, {input}, wanted.size()});
}

ValueId GraphBuilder::activate(ValueId input, math::Activation activation) {
  return add_node({op::Activate{activation}, {input}, width_of(input)});
}

ValueId GraphBuilder::add(ValueId residual, ValueId change) {
  return add_node({op::Add(), {residual, change}, graph_.width});
}

ValueId GraphBuilder::attend(ValueId queries, ValueId keys, ValueId values, Count window,
                             std::optional<double> scale) {
  if (width_of(keys) % head_size() != 0 || width_of(queries) % width_of(keys) != 0)
    settings_.fail("its attention heads do not divide among its key-value heads");
  window = window == 0 ? context_ : std::min(window, context_);
  layer_.multiplications += static_cast<double>(width_of(queries) * std::min(2 * window, context_));
  const auto factor = static_cast<float>(scale.value_or(1 / std::sqrt(static_cast<double>(head_size()))));
  return add_node({op::Attend{head_size(), window, factor}, {queries, keys, values}, width_of(queries)});
}

op::Rotate GraphBuilder::rope() const {
  if (head_size() % 2 != 0) settings_.fail("its heads have an odd number of values");
  const std::vector<TensorInfo>& tensors = source_.catalog().tensors;
  if (std::ranges::count(tensors, "rope_factors_long.weight", &TensorInfo::name) > 0)
    settings_.fail("rope_factors_long.weight is not supported");
  const auto divisors = std::ranges::find(tensors, "rope_freqs.weight", &TensorInfo::name);
  if (divisors == tensors.end()) return scaled_rope(settings_, context_, {});
  return scaled_rope(settings_, context_,
                     read_all_floats({source_, static_cast<std::size_t>(divisors - tensors.begin())}));
}

ValueId GraphBuilder::rotary_attention(ValueId input, const RotaryAttention& how) {
  using enum WeightRole;
  const ValueId normed = norm(input, attention_norm);
  const auto rotated = [&](WeightRole role, WeightRole its_norm) {
    ValueId heads = linear(normed, role);
    if (how.has_head_norms) heads = norm(heads, its_norm);
    return add_node({how.rope, {heads}, width_of(heads)});
  };
  const ValueId queries = rotated(query, query_norm);
  const ValueId keys = rotated(key, key_norm);
  return linear(attend(queries, keys, linear(normed, value), how.window, how.scale), attention_output);
}

ValueId GraphBuilder::gated_network(ValueId input, math::Activation activation) {
  const ValueId normed = norm(input, WeightRole::ffn_norm);
  const ValueId gate = linear(normed, WeightRole::gate);
  require_shape(in_layer(WeightRole::up), {width_of(gate), graph_.width});
  const ValueId up = linear(normed, WeightRole::up);
  return linear(add_node({op::Activate{activation}, {gate, up}, width_of(gate)}), WeightRole::down);
}

ValueId GraphBuilder::add_experts(ValueId residual, bool renormalises, math::Activation activation) {
  using enum WeightRole;
  const ValueId normed = norm(residual, ffn_norm);
  const ValueId logits = linear(normed, router);
  const Count used = settings_.count(Hyperparameter::experts_used);
  if (used > width_of(logits)) settings_.fail("a token uses more experts than there are");
  std::optional<Count> hidden;
  for (Count expert = 0; expert < width_of(logits); ++expert) {
    hidden = use({expert_gate, false, layer_.index, expert}, graph_.width, hidden);
    use({expert_up, false, layer_.index, expert}, graph_.width, hidden);
    use({expert_down, false, layer_.index, expert}, *hidden, graph_.width);
  }
  layer_.multiplications += static_cast<double>(3 * used * *hidden * graph_.width);
  return add_node({op::AddExperts{used, renormalises, activation}, {residual, normed, logits}, graph_.width});
}

ValueId GraphBuilder::add_node(Node node) {
  layer_.nodes.push_back(std::move(node));
  return layer_.nodes.size();
}

Count GraphBuilder::width_of(ValueId value) const {
  return value == kInput ? graph_.width : layer_.nodes[value - 1].width;
}

const WeightPlace& GraphBuilder::place_of(const WeightId& weight) const {
  const Catalog& catalog = source_.catalog();
  const auto found = places_.find(weight);
  if (found == places_.end())
    settings_.fail("it lacks " + weight_name(architecture_, naming_of(catalog), weight));
  const TensorInfo& info = catalog.tensors[found->second.tensor];
  if (!info.has_values()) settings_.fail(fmt::format("'{}' cannot be read: {}", info.name, obstacle(info)));
  return found->second;
}

Count GraphBuilder::use(const WeightId& weight, Count inputs, std::optional<Count> outputs) {
  if (!outputs) outputs = shape_of(source_.catalog(), place_of(weight)).outputs;
  require_shape(weight, {*outputs, inputs});
  layer_.weights.push_back(weight);
  if (const WeightId bias{weight.role, true, weight.layer, weight.expert}; places_.contains(bias)) {
    require_shape(bias, {*outputs, 1});
    layer_.weights.push_back(bias);
  }
  return *outputs;
}

void GraphBuilder::require_shape(const WeightId& weight, WeightShape expected) const {
  const WeightPlace& place = place_of(weight);
  const WeightShape found = shape_of(source_.catalog(), place);
  const TensorInfo& info = source_.catalog().tensors[place.tensor];
  if (found != expected || info.shape.size() > 2)
    settings_.fail(fmt::format("'{}' is {}, but the settings give it {} outputs and {} inputs", info.name,
                               shape_text(info.shape), expected.outputs, expected.inputs));
}

}  // namespace quantscope
