// Streams a tensor through a format, and hands over each value with its code and its restored value. It
// serves work that needs more than the sums that measure() gives.
#pragma once

#include <span>

#include "engine/quantize/quantizer.h"

namespace quantscope {

// One run of values. The spans are valid only while the visitor runs.
struct RoundTrip {
  Count first = 0;                  // the position of the first value in the view
  std::span<const float> original;  // NaN and infinity included
  std::span<const float> restored;
  // Codes and scales are as a kernel writes them, before any tight packing.
  std::span<const std::uint8_t> codes;
  std::span<const std::uint8_t> scales;
};

// Counts the blocks whose scale is too small for the format to store, so that all their values become zero. A
// block that is longer than the run is judged by its part in the run.
Count count_underflows(const RoundTrip& trip, const Format& format, const Blocks& blocks);

// The visitor runs in parallel, and the merges that it returns run in order.
using RoundTripVisitor = std::function<Execution::Merge(const RoundTrip&)>;
using RangeFilter = std::function<bool(Range positions)>;

// If `quantizer` is null, only `original` is filled. Runs for which `wanted` returns false are skipped.
void stream_round_trip(const TensorView& view, const Quantizer* quantizer, Execution& execution,
                       const RoundTripVisitor& visit, const RangeFilter& wanted = {});
// Writes the restored values at these positions to host memory, or the original ones if `quantizer` is null.
void restore_positions(const TensorView& view, const Quantizer* quantizer, Range positions, float* out,
                       WorkerQueue& worker);

// Like stream_round_trip(), but reads each chunk once for all of the quantizers.
void stream_round_trips(
    const TensorView& view, const std::vector<Quantizer>& quantizers, Execution& execution,
    const std::function<Execution::Merge(std::size_t quantizer, const RoundTrip&)>& visit);

}  // namespace quantscope
