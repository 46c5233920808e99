// Factors and solves symmetric systems in float32, with nearly all of the work in matrix products.
#pragma once

#include <vector>

#include "engine/backends/execution.h"
#include "engine/backends/model_kernels.h"

namespace quantscope {

class Cholesky {
 public:
  // Takes a row-major matrix of this size, of which it reads the lower triangle.
  Cholesky(std::vector<float> matrix, Count size, Execution& execution);

  // Nothing else may be used unless the matrix is positive definite.
  [[nodiscard]] bool exists() const { return exists_; }
  // Returns L, such that the matrix is L * transpose(L). Only its lower triangle is set.
  std::vector<float> take_factor() { return std::move(factor_); }
  // Multiplies each row by the inverse of the matrix.
  void solve(DeviceMatrix rows, Execution& execution) const;

 private:
  bool factor_block(Range block);

  std::vector<float> factor_;
  Count size_;
  std::vector<float> inverses_;  // of the blocks on the diagonal, one below another
  bool exists_ = true;
};

}  // namespace quantscope
