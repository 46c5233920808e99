// A queue's kernels for straight-through estimators. Their input must be finite and not empty.
#pragma once

#include "engine/core/count.h"
#include "engine/math/ste.h"

namespace quantscope {

// The inputs and outputs of one pass, in the backend's memory. The float arrays have `count` values each.
struct SteArrays {
  Count count;
  const float* values;
  const float* upstream;
  float* forward;
  float* input_gradient;
  double* step_gradient;  // a single sum, not yet multiplied by the estimator's step_factor()
};

class GradientKernels {
 public:
  virtual ~GradientKernels() = default;

  // Writes the rounded values, their gradients and the step's gradient.
  virtual void forward_and_backward(const math::Ste& ste, const SteArrays& arrays) = 0;
  // Writes the slope of the smoothed quantizer at each value.
  virtual void smooth(const math::Smoothing& smoothing, const float* values, Count count, float* slopes) = 0;
  // Writes the sums that compare the estimator's gradients with the slopes from smooth().
  virtual void probe(const math::Ste& ste, const float* values, const float* upstream, const float* slopes,
                     Count count, math::ProbeSums* sums) = 0;
  // Writes the sums that give the squared rounding error and its gradient for the step.
  virtual void step_error(const math::Ste& ste, const float* values, Count count,
                          math::StepErrorSums* sums) = 0;
};

}  // namespace quantscope
