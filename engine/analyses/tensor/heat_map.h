// A picture of a tensor in which no value can hide: a cell holds the extreme of all the values under it.
#pragma once

#include "engine/analyses/tensor/inspected_tensor.h"

namespace quantscope {

struct Region {
  Range rows;
  Range columns;

  bool operator==(const Region&) const = default;
};

struct TensorMap {
  Region region;
  // The rows and columns of the tensor under one cell; the last cells may have fewer.
  Count cell_height = 1;
  Count cell_width = 1;
  Count height = 0;
  Count width = 0;
  // For each cell, the one of greatest magnitude, with its sign; NaN where a value is not finite.
  std::vector<float> values;
  std::vector<float> errors;
};

// The region lies within the tensor, and neither it nor the grid is empty.
TensorMap heat_map(const InspectedTensor& tensor, const Region& region, Count most_height, Count most_width,
                   Execution& execution);

}  // namespace quantscope
