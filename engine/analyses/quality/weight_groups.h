// Groups a model's weights by layer, by role or by both, under the names that its tensors have.
#pragma once

#include "engine/model/run_model.h"

namespace quantscope {

// With `tensor`, the experts of one layer and role still form one group.
enum class GroupBy : std::uint8_t { layer, role, tensor };

struct NamedGroup {
  std::string name;
  std::optional<Count> layer;        // of its first weight; empty for the embeddings and the output layer
  std::string role;                  // of its first weight
  std::vector<std::size_t> tensors;  // as places in the catalog
  WeightGroup weights;
};

// Returns the groups of the weights that are wanted, in the order of the model. Both uses of a tied embedding
// are one group, and so is each other tensor outside the layers.
std::vector<NamedGroup> group_weights(const LanguageModel& model, GroupBy by,
                                      const std::function<bool(const WeightId&)>& is_wanted);
// Does the same for all matrices.
std::vector<NamedGroup> group_matrices(const LanguageModel& model, GroupBy by);

}  // namespace quantscope
