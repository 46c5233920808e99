#include "engine/analyses/quality/weight_groups.h"

#include <algorithm>

#include "engine/checkpoints/tensor_names.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

// Returns the tensor's role without the number of its expert.
std::string shared_role(const TensorInfo& tensor) {
  std::vector<std::string> parts = split(split_name(stack_name(tensor)).role, '.');
  std::erase_if(parts, [](const std::string& part) { return parse_count(part).has_value(); });
  return join(parts, ".");
}

}  // namespace

std::vector<NamedGroup> group_weights(const LanguageModel& model, GroupBy by,
                                      const std::function<bool(const WeightId&)>& is_wanted) {
  std::vector<NamedGroup> groups;
  std::map<std::string, std::size_t> places;
  for (const WeightId& weight : model.graph.weights()) {
    if (!is_wanted(weight)) continue;
    const TensorInfo& tensor = model.tensor_of(weight);
    const bool is_outside = is_outside_layers(weight.role);
    const std::string layer = split_name(tensor.name).layer;
    const std::string role = shared_role(tensor);
    std::string name = by == GroupBy::layer && !is_outside ? layer : role;
    if (by == GroupBy::tensor) name = weight.expert ? join({layer, role}, ".") : tensor.name;
    const auto [place, is_new] = places.try_emplace(name, groups.size());
    if (is_new) groups.push_back({name, is_outside ? std::nullopt : std::optional(weight.layer), role});
    groups[place->second].tensors.push_back(model.places.at(weight).tensor);
    groups[place->second].weights.insert(weight);
  }
  return groups;
}

std::vector<NamedGroup> group_matrices(const LanguageModel& model, GroupBy by) {
  return group_weights(model, by, [&](const WeightId& weight) { return model.is_matrix(weight); });
}

}  // namespace quantscope
