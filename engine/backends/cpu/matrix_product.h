// Matrix products on the processor. oneDNN computes them, with the widest vectors that it finds at run time.
#pragma once

#include "engine/core/count.h"

namespace quantscope {
class Execution;
}

namespace quantscope::cpu {

// All three matrices are row-major. A pitch is the distance between two rows, counted in values.
struct MatrixProduct {
  Count rows;
  Count columns;
  Count depth;
  const float* left;
  Count left_pitch;
  const float* right;
  Count right_pitch;
  bool transposes_right;
  float* out;
  Count out_pitch;
  float scale = 1;
  bool adds = false;
  bool transposes_left = false;
};

// Works on the calling thread alone, so the order of its sums does not depend on the number of threads.
void compute(const MatrixProduct& product);

// Shares tiles of the result among the threads. The tiles depend only on the shape.
void compute(const MatrixProduct& product, Execution& execution);

}  // namespace quantscope::cpu
