// Cuts a tensor into chunks for streaming. The cuts depend only on the tensor, the backend and the block
// length. They never depend on the thread count or on which other formats are measured, so neither do the
// results.
#pragma once

#include <vector>

#include "engine/backends/backend.h"
#include "engine/core/tensor_view.h"
#include "engine/formats/blocks.h"

namespace quantscope {

// The values of one kernel call: whole blocks, or a part of one long block. On the processor, only the last
// block may be short.
struct Run {
  Range positions;
  Count first_block = 0;
};

// Divides positions into kernel calls. Unless the blocks are long, the positions must be whole blocks.
std::vector<Run> runs_of(Range positions, const Blocks& blocks, bool are_long);
// The same for a backend's quantize(), restore() and measure(). A GPU takes many rows in one call.
std::vector<Run> runs_on(const Backend& backend, Range positions, const Blocks& blocks, bool are_long);

// Cuts a sequence of positions into chunks of equal length, of which the last may be shorter.
class Chunking {
 public:
  Chunking(const TensorView& view, const Backend& backend);
  Chunking(Count total, Count length) : total_(total), length_(length) {}

  [[nodiscard]] Count chunks() const { return math::divide_up(total_, length_); }
  [[nodiscard]] Count length() const { return length_; }
  [[nodiscard]] Range range(Count chunk) const;

  // True if a block is longer than a chunk. Its absmax must then be found in an earlier pass.
  [[nodiscard]] bool is_long(const Blocks& blocks) const { return blocks.length() > length_; }
  // Returns the positions that a chunk codes: all of each short block that begins in it, or its own part of a
  // long block.
  [[nodiscard]] Range range(Count chunk, const Blocks& blocks) const;
  // These divide those positions into kernel calls, as runs_of() and runs_on() do.
  [[nodiscard]] std::vector<Run> runs(Count chunk, const Blocks& blocks) const;
  [[nodiscard]] std::vector<Run> runs(Count chunk, const Blocks& blocks, const Backend& backend) const;
  // Returns the positions that must be read to code a chunk under each of these block layouts.
  [[nodiscard]] Range window(Count chunk, const std::vector<Blocks>& all) const;

 private:
  Count total_;
  Count length_;
};

}  // namespace quantscope
