#include "engine/analyses/model/layer_map.h"

#include "engine/checkpoints/tensor_names.h"

namespace quantscope {
namespace {

// Sets each key's value to its position in the map, and returns the keys in that order.
std::vector<std::string> number_keys(NaturalMap<std::size_t>& map) {
  std::vector<std::string> keys;
  for (auto& [key, number] : map) {
    number = keys.size();
    keys.push_back(key);
  }
  return keys;
}

}  // namespace

LayerMap layer_map(const std::vector<const TensorInfo*>& tensors) {
  constexpr std::size_t kMostCells = std::size_t{1} << 20U;
  NaturalMap<std::size_t> roles;
  NaturalMap<std::size_t> layers;
  std::vector<std::pair<NameParts, std::size_t>> placed;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    NameParts parts = tensors[i] != nullptr ? split_name(tensors[i]->name) : NameParts();
    if (parts.layer.empty()) continue;
    roles.emplace(parts.role, 0);
    layers.emplace(parts.layer, 0);
    placed.emplace_back(std::move(parts), i);
  }
  if (layers.size() < 2 || roles.size() * layers.size() > kMostCells) return {};

  LayerMap map{number_keys(roles), number_keys(layers)};
  map.cells.resize(roles.size() * layers.size());
  for (const auto& [parts, place] : placed)
    map.cells[roles[parts.role] * layers.size() + layers[parts.layer]] = place;
  return map;
}

}  // namespace quantscope
