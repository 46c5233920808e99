// Measures a tensor's error by row or by column.
#pragma once

#include "engine/analyses/tensor/inspected_tensor.h"
#include "engine/results/table.h"

namespace quantscope {

enum class Direction : std::uint8_t { rows, columns };

// The error of one row or column. In a tensor with over 65,536 of them, a line covers several neighbours.
struct ProfileLine {
  Range covers;
  ErrorMetrics metrics;  // the metrics that are about rows, such as dead_rows, are not set
};

std::vector<ProfileLine> error_profile(const InspectedTensor& tensor, Direction direction,
                                       Execution& execution);
Table profile_table(std::vector<ProfileLine> lines);

}  // namespace quantscope
