// Error by row or by column.
#pragma once

#include "engine/analyses/tensor/inspected_tensor.h"
#include "engine/results/table.h"

namespace quantscope {

enum class Direction : std::uint8_t { rows, columns };

// One row or column; in a tensor with very many, a few neighbours.
struct ProfileLine {
  Range covers;
  ErrorMetrics metrics;  // without the row-level ones
};

std::vector<ProfileLine> error_profile(const InspectedTensor& tensor, Direction direction,
                                       Execution& execution);
Table profile_table(std::vector<ProfileLine> lines);

}  // namespace quantscope
