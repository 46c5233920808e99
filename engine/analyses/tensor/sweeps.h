// The same tensor and format with one thing varied. Each sweep reads the tensor at most twice.
#pragma once

#include "engine/analyses/tensor/inspected_tensor.h"
#include "engine/results/table.h"

namespace quantscope {

struct BlockPoint {
  std::string spec;
  Count block = 0;
  Count bytes = 0;
  ErrorMetrics metrics;
};

// By rising block length.
std::vector<BlockPoint> block_sweep(const InspectedTensor& tensor, Execution& execution);
Table block_table(std::vector<BlockPoint> points);

struct ClipPoint {
  float threshold = 0;
  ErrorMetrics metrics;
};

// By rising threshold. The last is the absmax, which clips nothing; an all-zero tensor has none.
std::vector<ClipPoint> clipping_sweep(const InspectedTensor& tensor, Execution& execution);
Table clipping_table(std::vector<ClipPoint> points);

}  // namespace quantscope
