// Writes and reads a tensor's packed codes and scales a part at a time. The bytes are those of a
// PackedTensor. Throughout, the tensor must not be empty, and the format must be able to hold its rows.
#pragma once

#include <functional>
#include <span>

#include "engine/quantize/quantizer.h"
#include "engine/quantize/sinks.h"

namespace quantscope {

// Copies a range of bytes. Several threads may call it at once.
using ByteSource = std::function<void(Range bytes, void* out)>;

struct PackedSizes {
  Count code_bytes = 0;
  Count scale_bytes = 0;
  Count constants = 0;  // the number of floats that belong to the whole tensor, such as fitted levels
};

PackedSizes packed_sizes(const Format& format, Count rows, Count columns);

// Throws if a value is not finite, because no code stands for it.
// Returns the number of blocks whose scale underflows.
Count stream_packed(const TensorView& view, const Format& format, const PackedSink& sink,
                    Execution& execution);

// Returns the floats that PackedSink::constants takes.
std::vector<float> constants_of(const PackedTensor& packed);

// Restores any range of a packed tensor. Several threads may use it at once.
class PackedReader {
 public:
  PackedReader(const Format& format, Count rows, Count columns, std::span<const float> constants,
               ByteSource codes, ByteSource scales);

  // Positions count through the rows laid end to end.
  void read(Range positions, DType dtype, void* out) const;

 private:
  [[nodiscard]] Run first_run(Range positions) const;
  const std::uint8_t* read_slots(Range positions, WorkerQueue& worker) const;

  Quantizer quantizer_;
  Count elements_;
  ByteSource codes_;
  ByteSource scales_;
};

}  // namespace quantscope
