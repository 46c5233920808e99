// The backward pass of a language model, on the processor. It holds one layer's weights and values at a time,
// and keeps the input of each layer in a temporary file until it is needed again.
#pragma once

#include "engine/model/layer_backward.h"

namespace quantscope {

// The loss is the sum of the labels' negative log-likelihoods. Without `draws`, a label is the next token of
// its window. With a number in [0, 1) for each token, it is drawn from the model's own prediction, so that
// squared gradients estimate the Fisher matrix. Returns the loss.
double backpropagate(BatchRun& batch, std::span<const Token> tokens, std::span<const double> draws,
                     const GradientVisitor& visit);

// Returns about how many multiplications that takes, in which it counts its progress.
double backward_multiplications(const LanguageModel& model, Count tokens);

}  // namespace quantscope
