// Finds a tensor's largest values.
#pragma once

#include "engine/analyses/tensor/inspected_tensor.h"
#include "engine/results/table.h"

namespace quantscope {

// One of those values. Its energy share is its square divided by the sum of all the squares.
struct LargeValue {
  Count rank = 0;  // from 1
  Shape index;     // on the tensor's own axes
  Count row = 0;
  Count column = 0;
  float value = 0;
  float restored = 0;
  double energy_share = 0;
  double cumulative_energy_share = 0;
};

// Returns the 100 finite values of largest magnitude, largest first. The earlier position wins a tie.
std::vector<LargeValue> largest_values(const InspectedTensor& tensor, Execution& execution);
Table largest_table(std::vector<LargeValue> values);

// Returns text such as "[3, 17, 2]".
std::string index_text(const Shape& index);

}  // namespace quantscope
