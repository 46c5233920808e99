#pragma once

#include "engine/core/count.h"
#include "engine/math/coding.h"

namespace quantscope {

// Where the blocks of one tensor lie, among its rows laid end to end.
class Blocks {
 public:
  // With `row`, they begin anew after that many values.
  Blocks(Count length = 1, Count row = 0) : length_(length), row_(row % length == 0 ? 0 : row) {}

  [[nodiscard]] Count length() const { return length_; }
  [[nodiscard]] Count index_at(Count position) const {
    return row_ == 0 ? position / length_ : position / row_ * per_row() + position % row_ / length_;
  }
  [[nodiscard]] Count begin_of(Count index) const {
    return row_ == 0 ? index * length_ : index / per_row() * row_ + index % per_row() * length_;
  }
  [[nodiscard]] Count begun_before(Count position) const {
    return position == 0 ? 0 : index_at(position - 1) + 1;
  }
  [[nodiscard]] bool is_boundary(Count position) const { return begin_of(index_at(position)) == position; }
  // How far from this position they follow each other at their full length.
  [[nodiscard]] Count regular_until(Count position) const {
    return row_ == 0 ? UINT64_MAX : (position / row_ + 1) * row_;
  }

  bool operator==(const Blocks&) const = default;

 private:
  [[nodiscard]] Count per_row() const { return math::divide_up(row_, length_); }

  Count length_;
  Count row_;
};

}  // namespace quantscope
