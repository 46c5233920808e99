// The first step of the backward pass: the loss, and its gradient through the output layer. Logits are formed
// a tile at a time, once for the softmax's total and once for the gradient.
#pragma once

#include "engine/model/backward.h"

namespace quantscope {

struct OutputGradient {
  double loss;
  SharedMatrix at_states;
};

// `states` are those after the final norm. The other arguments are those of backpropagate().
OutputGradient output_gradient(BatchRun& batch, DeviceMatrix states, std::span<const Token> tokens,
                               std::span<const double> draws, const GradientVisitor& visit);

}  // namespace quantscope
