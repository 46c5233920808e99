#include "engine/model/graph.h"

#include <algorithm>

namespace quantscope {

std::vector<WeightId> Layer::readers_of(ValueId value) const {
  std::vector<WeightId> readers;
  for (const Node& node : nodes) {
    const auto* linear = std::get_if<op::Linear>(&node.operation);
    if (linear != nullptr && node.inputs[0] == value) readers.push_back(linear->weight);
  }
  return readers;
}

std::size_t Layer::last_use(ValueId value) const {
  for (std::size_t i = nodes.size(); i-- > 0;) {
    if (std::ranges::count(nodes[i].inputs, value) > 0) return i;
  }
  return nodes.size();
}

std::vector<WeightId> ModelGraph::weights() const {
  std::vector<WeightId> all = {{WeightRole::embedding}};
  if (has_position_embeddings) all.push_back({WeightRole::positions});
  for (const Layer& layer : layers) all.insert(all.end(), layer.weights.begin(), layer.weights.end());
  all.insert(all.end(), final_norm.weights.begin(), final_norm.weights.end());
  all.push_back({WeightRole::output});
  return all;
}

}  // namespace quantscope
