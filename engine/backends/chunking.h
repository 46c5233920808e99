// How a tensor is cut for streaming. The cuts depend on the tensor, the backend and the block length
// alone: never on the thread count, or on which other formats are measured beside it.
#pragma once

#include <vector>

#include "engine/backends/backend.h"
#include "engine/core/tensor_view.h"
#include "engine/formats/blocks.h"

namespace quantscope {

// What one kernel call sees: whole blocks, of which only the last may be short, or a part of one long block.
struct Run {
  Range positions;
  Count first_block = 0;
};

class Chunking {
 public:
  Chunking(const TensorView& view, const Backend& backend);
  Chunking(Count total, Count length) : total_(total), length_(length) {}

  [[nodiscard]] Count chunks() const { return math::divide_up(total_, length_); }
  [[nodiscard]] Count length() const { return length_; }
  [[nodiscard]] Range range(Count chunk) const;

  // A long block does not fit a chunk, so its absmax takes a pass of its own.
  [[nodiscard]] bool is_long(const Blocks& blocks) const { return blocks.length() > length_; }
  // A chunk takes the short blocks that begin in it, whole, and its own part of a long one.
  [[nodiscard]] Range range(Count chunk, const Blocks& blocks) const;
  [[nodiscard]] std::vector<Run> runs(Count chunk, const Blocks& blocks) const;
  // What must be read to serve all of these.
  [[nodiscard]] Range window(Count chunk, const std::vector<Blocks>& all) const;

 private:
  Count total_;
  Count length_;
};

}  // namespace quantscope
