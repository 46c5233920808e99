// Finds the largest magnitude of every block, in a pass of its own, for formats that need it before coding.
#pragma once

#include <functional>
#include <span>

#include "engine/backends/execution.h"
#include "engine/formats/blocks.h"

namespace quantscope {

struct AbsmaxScan {
  Blocks blocks;
  math::Side side = math::Side::both;

  bool operator==(const AbsmaxScan&) const = default;
};

// Receives the absmax of every block of scans[which], in order, several blocks at a time.
using AbsmaxConsumer = std::function<void(std::size_t which, std::span<const float> absmax)>;

// Reads the view once for all of the scans. Non-finite values count as zero.
void scan_block_absmax(const TensorView& view, const std::vector<AbsmaxScan>& scans, Execution& execution,
                       const AbsmaxConsumer& consume);

}  // namespace quantscope
