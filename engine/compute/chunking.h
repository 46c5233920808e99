// How a tensor is cut for streaming. The cuts depend on the tensor, the backend and the block length
// alone: never on the thread count, or on which other formats are measured beside it.
#pragma once

#include <vector>

#include "engine/compute/backend.h"
#include "engine/core/tensor_view.h"

namespace quantscope {

// What one kernel call sees: whole blocks, or a part of one long block.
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
  [[nodiscard]] bool is_long(Count block) const { return block > length_; }
  // A chunk takes the short blocks that begin in it, whole, and its own part of a long one.
  [[nodiscard]] Range range(Count chunk, Count block) const;
  [[nodiscard]] std::vector<Run> runs(Count chunk, Count block) const;
  // What must be read to serve all of these block lengths.
  [[nodiscard]] Range window(Count chunk, const std::vector<Count>& blocks) const;

 private:
  Count total_;
  Count length_;
};

}  // namespace quantscope
