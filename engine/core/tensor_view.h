#pragma once

#include <stop_token>

#include "engine/core/tensor_source.h"
#include "engine/core/tiled_reader.h"

namespace quantscope {

// Presents a float tensor as rows laid end to end, one for each index of its output axis. A position is an
// index into that sequence. The source must outlive the view.
class TensorView {
 public:
  // Throws if the tensor does not hold floats or has no such axis.
  TensorView(const TensorSource& source, std::size_t tensor, int axis = 0);

  [[nodiscard]] const TensorInfo& info() const { return source_->catalog().tensors[tensor_]; }
  [[nodiscard]] int axis() const { return axis_; }
  [[nodiscard]] Count size() const { return info().elements; }
  [[nodiscard]] Count rows() const { return rows_; }
  [[nodiscard]] Count columns() const { return before_ * after_; }
  [[nodiscard]] bool is_strided() const { return !strided_axes_.empty(); }
  // Returns a view of the same values in the order that is fastest to read, for work that needs no rows.
  [[nodiscard]] TensorView in_stored_order() const;

  // Converts a position of the view into an index on each of the tensor's own axes.
  [[nodiscard]] Shape index_at(Count position) const;

  // Returns the values if they are already in memory in the view's order, and null otherwise.
  [[nodiscard]] const void* resident() const { return is_strided() ? nullptr : source_->resident(tensor_); }
  // Copies values to `out` in the tensor's dtype. Throws if the source has changed.
  void read(Range positions, void* out, const std::stop_token& stop = {}) const;

 private:
  const TensorSource* source_;
  std::size_t tensor_;
  int axis_;
  // The stored tensor is [before, rows, after].
  Count before_ = 1;
  Count rows_ = 1;
  Count after_ = 1;
  std::vector<StridedAxis> strided_axes_;  // empty if the view follows the stored order
};

// These read values into a new float32 vector, so the tensor or the range should be small.
std::vector<float> read_all_floats(const TensorView& view);
std::vector<float> read_floats(const TensorView& view, Range positions, const std::stop_token& stop = {});

}  // namespace quantscope
