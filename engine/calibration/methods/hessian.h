// H, the mean of x * transpose(x) over a matrix's inputs. An error e in a row of weights costs e * H * e.
#pragma once

#include <span>

#include "engine/calibration/methods/cholesky.h"

namespace quantscope {

// The order in which a row's columns are rounded, and what each passes on to those after it.
struct RoundingOrder {
  std::vector<Count> columns;
  std::vector<Range> blocks;    // as places in `columns`. The columns of a block share a scale
  std::vector<float> weights;   // of the squared distance between each place's target and its restored value
  std::vector<float> feedback;  // at (i, j), the share of error i that target j takes; empty if there is none
};

// Only the diagonal of H is known if `full` is empty.
struct Hessian {
  Count tokens = 0;
  std::vector<float> diagonal;
  std::vector<float> full;

  [[nodiscard]] Count size() const { return diagonal.size(); }
  [[nodiscard]] bool is_finite() const;
  // Adds to the diagonal.
  void add(std::span<const float> more);
  // Damping adds a share of a typical channel to each. It guards against channels that the text has left
  // dead, and against correlations that are chance, so the share grows with the channels for each token.
  [[nodiscard]] float damping() const;
  [[nodiscard]] std::vector<float> damped_diagonal(float share) const;
  // Factors the damped matrix with its columns in this order. It damps more if it must.
  [[nodiscard]] Cholesky factor(std::span<const Count> order, float share, Execution& execution) const;
  // Puts blocks of this length in order of importance, and the columns within each.
  [[nodiscard]] RoundingOrder rounding_order(Count block, Execution& execution) const;
};

// With no rows, every channel counts alike.
Hessian diagonal_hessian(DeviceMatrix inputs, Execution& execution);
Hessian full_hessian(DeviceMatrix inputs, Execution& execution);

}  // namespace quantscope
