#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/core/tensor_info.h"

namespace quantscope {

// Tensors placed by role and layer. Empty unless their names give at least two layers.
struct LayerMap {
  std::vector<std::string> roles;
  std::vector<std::string> layers;
  std::vector<std::optional<std::size_t>> cells;  // a row for each role, of places in the list of tensors
};

// Nulls are left out.
LayerMap layer_map(const std::vector<const TensorInfo*>& tensors);

}  // namespace quantscope
