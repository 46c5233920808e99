// The bytes of a PackedTensor, written and read a part at a time.
#pragma once

#include <functional>
#include <span>

#include "engine/quantize/quantizer.h"

namespace quantscope {

// Called on one thread at a time. A byte may be given again, and the later one counts.
using ByteSink = std::function<void(Count offset, std::span<const std::uint8_t> bytes)>;
using ByteSource = std::function<void(Range bytes, void* out)>;

struct PackedSizes {
  Count code_bytes = 0;
  Count scale_bytes = 0;
  Count constants = 0;  // floats that hold for the whole tensor
};

// The view is not empty, in all that follows, and its rows are no obstacle.
PackedSizes packed_sizes(const Format& format, Count rows, Count columns);

// Returns the constants. Throws when a value is not finite, as no code stands for it.
std::vector<float> stream_packed(const TensorView& view, const Format& format, Execution& execution,
                                 const ByteSink& codes, const ByteSink& scales);

// Several threads may use it at once.
class PackedReader {
 public:
  PackedReader(const Format& format, Count rows, Count columns, std::span<const float> constants,
               ByteSource codes, ByteSource scales);

  // Of the rows laid end to end.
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
