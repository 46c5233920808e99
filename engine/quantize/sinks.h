// Where a tensor's bytes go while it is streamed. Sinks keep the code that quantizes apart from the code that
// knows a file's layout.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "engine/core/dtype.h"

namespace quantscope {

// Receives bytes for an offset within one array. It is called on one thread at a time, with offsets in any
// order. If a byte is given twice, the later value counts.
using ByteSink = std::function<void(Count offset, std::span<const std::uint8_t> bytes)>;

// Takes a tensor as plain values, in the row-major order of its own shape.
struct ValueSink {
  DType dtype;  // in which floats are wanted; other tensors keep their stored type
  ByteSink bytes;
  int first_axis = 0;  // the axis that is moved to the front of that order
};

// Takes a tensor in its quantized form. The three arrays have the sizes that packed_sizes() gives, and the
// sink of an empty array may be null.
struct PackedSink {
  ByteSink codes;
  ByteSink scales;
  ByteSink constants;            // It gets its array in one piece.
  std::function<void()> finish;  // If this is set, it must be called once all three arrays have been given.
};

// Gives `values` to the sink at an offset in bytes, unless there are none.
template <class Values>
void send(const ByteSink& sink, Count offset, const Values& values) {
  const auto bytes = std::as_bytes(std::span(values));
  if (!bytes.empty()) sink(offset, {reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()});
}

}  // namespace quantscope
