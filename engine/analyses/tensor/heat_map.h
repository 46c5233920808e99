// Reduces a tensor to a grid of cells. Each cell holds the extreme of the values under it, so no outlier is
// lost.
#pragma once

#include "engine/analyses/tensor/inspected_tensor.h"

namespace quantscope {

// A rectangle of a tensor's rows and columns.
struct Region {
  Range rows;
  Range columns;

  bool operator==(const Region&) const = default;
};

// A grid of `height` by `width` cells over a region, stored row by row.
struct TensorMap {
  Region region;
  // The rows and columns of the tensor under one cell; the last cells may have fewer.
  Count cell_height = 1;
  Count cell_width = 1;
  Count height = 0;
  Count width = 0;
  // Each cell has the value or error of largest magnitude, with its sign, or NaN if any under it is not
  // finite.
  std::vector<float> values;
  std::vector<float> errors;
};

// Returns a map of at most `most_height` by `most_width` cells, which must both be positive. The region must
// lie within the tensor, and must not be empty.
TensorMap heat_map(const InspectedTensor& tensor, const Region& region, Count most_height, Count most_width,
                   Execution& execution);

}  // namespace quantscope
