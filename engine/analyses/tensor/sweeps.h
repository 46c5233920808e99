// Measures one tensor at several block lengths or clipping thresholds. The trials of a sweep share their
// passes over the tensor. The tensor's candidate must be a format.
#pragma once

#include "engine/analyses/tensor/inspected_tensor.h"
#include "engine/results/table.h"

namespace quantscope {

// The size and the error with `block` values to each scale.
struct BlockPoint {
  std::string spec;
  Count block = 0;
  Count bytes = 0;
  ErrorMetrics metrics;
};

// Returns the points by rising block length. The format must accept a block length.
std::vector<BlockPoint> block_sweep(const InspectedTensor& tensor, Execution& execution);
Table block_table(std::vector<BlockPoint> points);

// The error when magnitudes are clipped to `threshold` before they are quantized.
struct ClipPoint {
  float threshold = 0;
  ErrorMetrics metrics;
};

// Returns 17 points by rising threshold, or none for a tensor of zeros. The last threshold is the absmax,
// which clips nothing.
std::vector<ClipPoint> clipping_sweep(const InspectedTensor& tensor, Execution& execution);
Table clipping_table(std::vector<ClipPoint> points);

}  // namespace quantscope
