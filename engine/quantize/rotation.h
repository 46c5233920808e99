// Implements the format option `rotate`.
#pragma once

#include <span>

#include "engine/core/tensor_view.h"

namespace quantscope {

// Multiplies each run of `length` values by Sylvester's Hadamard matrix, scaled to be orthonormal. That is
// its own inverse. Non-finite values count as zero.
void rotate_runs(std::span<float> values, Count length);

// Presents a view with its runs rotated, as one float32 matrix. The view's source must outlive it.
class RotatedSource final : public TensorSource {
 public:
  RotatedSource(const TensorView& view, Count length);

  [[nodiscard]] const Catalog& catalog() const override { return catalog_; }
  void read(std::size_t tensor, Range values, void* out) const override;

  [[nodiscard]] TensorView view() const { return {*this, 0}; }
  [[nodiscard]] Count length() const { return length_; }
  // Returns the whole runs that these positions lie in.
  [[nodiscard]] Range runs_around(Range positions) const;

 private:
  TensorView original_;
  Count length_;
  Catalog catalog_;
};

}  // namespace quantscope
