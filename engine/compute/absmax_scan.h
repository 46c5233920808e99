#pragma once

#include <functional>
#include <span>

#include "engine/compute/execution.h"

namespace quantscope {

// Gets the absmax of every block of lengths[which], a batch at a time, in order.
using AbsmaxConsumer = std::function<void(std::size_t which, std::span<const float> absmax)>;

// One pass over the view for all of these block lengths.
void scan_block_absmax(const TensorView& view, const std::vector<Count>& lengths, Execution& execution,
                       const AbsmaxConsumer& consume);

}  // namespace quantscope
