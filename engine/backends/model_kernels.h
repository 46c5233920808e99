// A queue's kernels for running a language model. They work in float32, and all pointers are in the backend's
// memory. Unlike the quantizing kernels, they agree between backends only to within rounding.
#pragma once

#include "engine/core/count.h"
#include "engine/math/network.h"

namespace quantscope {

// Refers to a row-major matrix with no gaps between its rows. A kernel's matrices must not be empty.
struct DeviceMatrix {
  float* data = nullptr;
  Count rows = 0;
  Count columns = 0;

  [[nodiscard]] Count size() const { return rows * columns; }
  [[nodiscard]] Count bytes() const { return size() * sizeof(float); }
  [[nodiscard]] DeviceMatrix slice(Range wanted) const {
    return {data + wanted.begin * columns, wanted.size(), columns};
  }
};

constexpr Count kLargestHead = 256;

// Causal attention over one sequence. Each matrix has a row for each position, in which the heads follow one
// another. Neighbouring query heads share a key and a value head.
struct Attention {
  DeviceMatrix queries;
  DeviceMatrix keys;
  DeviceMatrix values;
  Count head_size;  // at most kLargestHead
  Count window;     // how many positions a query sees, its own included
  float scale;      // of the scores
  float* out;       // with the shape of the queries
};

// RMS normalization of each row or, with `centres`, layer normalization.
struct Normalization {
  const float* weight;
  const float* bias;  // may be null
  float epsilon;
  bool centres;
};

// Copies or adds `rows` rows of one matrix to rows of another, from `first_column` of the source on.
struct RowMove {
  DeviceMatrix from;
  DeviceMatrix to;
  Count rows;
  bool adds = false;
  Count first_column = 0;
  // Each of these has an item for each row that is moved, or is null. No target row may come twice.
  const std::uint32_t* from_rows = nullptr;
  const std::uint32_t* to_rows = nullptr;
  const float* factors = nullptr;

  [[nodiscard]] QS_HOST_DEVICE const float* source(Count row) const {
    return from.data + (from_rows != nullptr ? from_rows[row] : row) * from.columns + first_column;
  }
  [[nodiscard]] QS_HOST_DEVICE float* target(Count row) const {
    return to.data + (to_rows != nullptr ? to_rows[row] : row) * to.columns;
  }
  [[nodiscard]] QS_HOST_DEVICE float factor(Count row) const { return factors != nullptr ? factors[row] : 1; }
};

// Two models' logits for the same stretch of the vocabulary, with a row for each position.
struct LogitTile {
  DeviceMatrix original;
  DeviceMatrix other;
  std::uint32_t first_token;
  const std::uint32_t* targets;  // the token that follows each position
};

class ModelKernels {
 public:
  virtual ~ModelKernels() = default;

  // Writes inputs * transpose(weight) + bias. The bias may be null.
  virtual void multiply(DeviceMatrix inputs, DeviceMatrix weight, const float* bias, float* out) = 0;
  virtual void attend(const Attention& attention) = 0;
  virtual void normalize(DeviceMatrix values, const Normalization& how, float* out) = 0;
  // Turns values i and i + head_size / 2 of each head together, in place. For each row, `turns` has the
  // cosines of these angles and then their sines.
  virtual void rotate(DeviceMatrix values, Count head_size, const float* turns) = 0;
  // Works in place, and multiplies the results by `factors` unless that is null.
  virtual void activate(DeviceMatrix values, math::Activation activation, const float* factors) = 0;
  virtual void move_rows(const RowMove& move) = 0;
  // Writes one comparison for each row.
  virtual void compare_logits(const LogitTile& tile, math::LogitComparison* out) = 0;
};

}  // namespace quantscope
