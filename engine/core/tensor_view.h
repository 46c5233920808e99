#pragma once

#include <stop_token>

#include "engine/core/tensor_source.h"
#include "engine/core/tiled_reader.h"

namespace quantscope {

// A float tensor as rows laid end to end, with its output axis moved to the front. The source outlives it.
class TensorView {
 public:
  TensorView(const TensorSource& source, std::size_t tensor, int axis = 0);

  [[nodiscard]] const TensorInfo& info() const { return source_->catalog().tensors[tensor_]; }
  [[nodiscard]] int axis() const { return axis_; }
  [[nodiscard]] Count size() const { return info().elements; }
  [[nodiscard]] Count rows() const { return rows_; }
  [[nodiscard]] Count columns() const { return before_ * after_; }
  [[nodiscard]] bool is_strided() const { return !strided_axes_.empty(); }
  // The same values in the order that is fastest to read, for work that needs no rows.
  [[nodiscard]] TensorView in_stored_order() const;

  // The index, on each of the tensor's own axes, of the value at this position of the view.
  [[nodiscard]] Shape index_at(Count position) const;

  // The view's values where they already lie in memory in this order, or null.
  [[nodiscard]] const void* resident() const { return is_strided() ? nullptr : source_->resident(tensor_); }
  void read(Range positions, void* out, const std::stop_token& stop = {}) const;

 private:
  const TensorSource* source_;
  std::size_t tensor_;
  int axis_;
  // The stored tensor is [before, rows, after].
  Count before_ = 1;
  Count rows_ = 1;
  Count after_ = 1;
  std::vector<StridedAxis> strided_axes_;  // none where the view is one run of stored values
};

// For small tensors.
std::vector<float> read_all_floats(const TensorView& view);
std::vector<float> read_floats(const TensorView& view, Range positions, const std::stop_token& stop = {});

}  // namespace quantscope
