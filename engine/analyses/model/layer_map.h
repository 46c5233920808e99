// Arranges a model's tensors in a grid, by the roles and layers in their names.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/core/tensor_info.h"

namespace quantscope {

// The grid is empty if the names give fewer than two layers, or if it would have over 2^20 cells.
struct LayerMap {
  std::vector<std::string> roles;
  std::vector<std::string> layers;
  std::vector<std::optional<std::size_t>> cells;  // indices into the tensors, with a row for each role
};

// Null pointers, and tensors whose names have no layer, get no cell.
LayerMap layer_map(const std::vector<const TensorInfo*>& tensors);

}  // namespace quantscope
