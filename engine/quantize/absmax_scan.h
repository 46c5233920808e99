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

// Gets the absmax of every block of scans[which], a batch at a time, in order.
using AbsmaxConsumer = std::function<void(std::size_t which, std::span<const float> absmax)>;

// One pass over the view for all of these scans.
void scan_block_absmax(const TensorView& view, const std::vector<AbsmaxScan>& scans, Execution& execution,
                       const AbsmaxConsumer& consume);

}  // namespace quantscope
