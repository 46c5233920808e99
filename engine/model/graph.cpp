#include "engine/model/graph.h"

namespace quantscope {

std::vector<WeightId> ModelGraph::weights() const {
  std::vector<WeightId> all = {{WeightRole::embedding}};
  if (has_position_embeddings) all.push_back({WeightRole::positions});
  for (const Layer& layer : layers) all.insert(all.end(), layer.weights.begin(), layer.weights.end());
  all.insert(all.end(), final_norm.weights.begin(), final_norm.weights.end());
  all.push_back({WeightRole::output});
  return all;
}

}  // namespace quantscope
