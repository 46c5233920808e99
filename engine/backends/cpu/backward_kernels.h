// The derivatives of ModelKernels, in host memory. Each takes the gradient of the loss at an operation's
// output, and adds to the gradients at its inputs. They have no GPU form.
#pragma once

#include "engine/backends/model_kernels.h"

namespace quantscope::cpu {

// Each has the shape of its namesake in Attention.
struct AttentionGradients {
  const float* out;
  float* queries;
  float* keys;
  float* values;
};

struct BackwardKernels {
  // `attention.out` must hold what attend() wrote.
  void (*attend)(const Attention& attention, const AttentionGradients& gradients);
  // `at_weight` has an item for each column.
  void (*normalize)(DeviceMatrix values, const Normalization& how, const float* at_output, float* at_values,
                    float* at_weight);
  // `values` are those before the activation. `factors` and `at_factors` may be null.
  void (*activate)(DeviceMatrix values, math::Activation activation, const float* factors,
                   const float* at_output, float* at_values, float* at_factors);
  float (*largest)(const float* values, Count count);
  // Writes exp(value - shift) for each value, and returns their sum. It may work in place.
  float (*exponentials)(const float* values, Count count, float shift, float* out);
};

// Returns those of the processor's widest vector target.
const BackwardKernels& widest_backward_kernels();

}  // namespace quantscope::cpu
