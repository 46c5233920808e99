// A queue's kernels for straight-through estimators. Their values are finite, and not empty.
#pragma once

#include "engine/core/count.h"
#include "engine/math/ste.h"

namespace quantscope {

struct SteArrays {
  Count count;
  const float* values;
  const float* upstream;
  float* forward;
  float* input_gradient;
  double* step_gradient;  // one sum, without the estimator's factor
};

class GradientKernels {
 public:
  virtual ~GradientKernels() = default;

  virtual void forward_and_backward(const math::Ste& ste, const SteArrays& arrays) = 0;
  virtual void smooth(const math::Smoothing& smoothing, const float* values, Count count, float* slopes) = 0;
  virtual void probe(const math::Ste& ste, const float* values, const float* upstream, const float* slopes,
                     Count count, math::ProbeSums* sums) = 0;
  virtual void step_error(const math::Ste& ste, const float* values, Count count,
                          math::StepErrorSums* sums) = 0;
};

}  // namespace quantscope
