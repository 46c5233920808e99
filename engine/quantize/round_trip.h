// Streams a tensor through a format and hands over each value with its code and its restored value, for
// views that need more than sums.
#pragma once

#include <span>

#include "engine/quantize/quantizer.h"

namespace quantscope {

struct RoundTrip {
  Count first = 0;                  // the position of the first value in the view
  std::span<const float> original;  // NaN and infinity included
  std::span<const float> restored;
  // As kernels write them.
  std::span<const std::uint8_t> codes;
  std::span<const std::uint8_t> scales;
};

// The visitor runs in parallel, and what it returns runs in order.
using RoundTripVisitor = std::function<Execution::Merge(const RoundTrip&)>;
using RangeFilter = std::function<bool(Range positions)>;

// Without a quantizer only `original` is filled. SubBlocks that `wanted` refuses are not read.
void stream_round_trip(const TensorView& view, const Quantizer* quantizer, Execution& execution,
                       const RoundTripVisitor& visit, const RangeFilter& wanted = {});
// Each chunk is read once, for all of the quantizers.
void stream_round_trips(
    const TensorView& view, const std::vector<Quantizer>& quantizers, Execution& execution,
    const std::function<Execution::Merge(std::size_t quantizer, const RoundTrip&)>& visit);

}  // namespace quantscope
