// Streams one tensor's plain values into a sink, a part at a time.
#pragma once

#include "engine/backends/execution.h"
#include "engine/formats/format.h"
#include "engine/quantize/sinks.h"

namespace quantscope {

// Counts of values that were not written in the usual way.
struct WrittenOddities {
  Count nonfinite = 0;   // NaN and infinity, which the format cannot hold and which are written as they were
  Count saturated = 0;   // too large for half precision, and written as its largest value
  Count underflows = 0;  // blocks whose scale became zero; see count_underflows()
};

// Quantizes and restores the view, and converts it to the sink's type. With a null format, it only converts.
// The view must not be empty, and must have the sink's first axis unless that is 0.
WrittenOddities stream_restored(const TensorView& view, const Format* format, const ValueSink& sink,
                                Execution& execution);

// Does the same into host memory, in the view's own order and type. The view may be empty, and the backend
// must share the host's memory.
void restore_into(const TensorView& view, const Format& format, void* out, Execution& execution);

// Copies a tensor bit for bit, in row-major order, whatever its type. It must not be empty.
void stream_unchanged(const TensorSource& source, std::size_t tensor, const ByteSink& sink,
                      Execution& execution);

}  // namespace quantscope
