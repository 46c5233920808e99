#pragma once

#include "engine/core/count.h"
#include "engine/math/coding.h"

namespace quantscope {

// Says where the blocks of one tensor lie. A position is an index into the tensor's rows laid end to end.
class Blocks {
 public:
  // Blocks have `length` values. If `row` is not 0, a new block also begins after every `row` values.
  Blocks(Count length = 1, Count row = 0) : length_(length), row_(row % length == 0 ? 0 : row) {}

  [[nodiscard]] Count length() const { return length_; }
  // Returns the index of the block that holds this position.
  [[nodiscard]] Count index_at(Count position) const {
    return row_ == 0 ? position / length_ : position / row_ * per_row() + position % row_ / length_;
  }
  // Returns the position of a block's first value.
  [[nodiscard]] Count begin_of(Count index) const {
    return row_ == 0 ? index * length_ : index / per_row() * row_ + index % per_row() * length_;
  }
  // Returns how many blocks begin before this position.
  [[nodiscard]] Count begun_before(Count position) const {
    return position == 0 ? 0 : index_at(position - 1) + 1;
  }
  [[nodiscard]] bool is_boundary(Count position) const { return begin_of(index_at(position)) == position; }
  // Returns the end of the row if rows end in a short block, and otherwise the largest Count. Up to there,
  // blocks begin at equal distances.
  [[nodiscard]] Count regular_until(Count position) const {
    return row_ == 0 ? UINT64_MAX : (position / row_ + 1) * row_;
  }
  // Sets the blocks of a kernel call on these positions, which begin with a block or lie within one.
  void describe(Range positions, math::CodingArgs& coding) const {
    const bool spans_rows = positions.end > regular_until(positions.begin);
    coding.block = spans_rows ? length_ : math::smaller(length_, positions.size());
    coding.row = spans_rows ? row_ : 0;
    coding.first_column = spans_rows ? positions.begin % row_ : 0;
  }

  bool operator==(const Blocks&) const = default;

 private:
  [[nodiscard]] Count per_row() const { return math::divide_up(row_, length_); }

  Count length_;
  Count row_;
};

}  // namespace quantscope
