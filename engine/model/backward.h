// The backward pass of a language model, on the processor. It holds one layer's weights and values at a time,
// and keeps the input of each layer in a temporary file until it is needed again.
#pragma once

#include "engine/model/batch_run.h"

namespace quantscope {

// The gradient of these rows of the weight is transpose(at_outputs) * inputs, and that of its bias is the sum
// of the rows of `at_outputs`. It is left in this form, because a user of it may want less than the product.
struct MatrixGradient {
  WeightId weight;
  Range rows;  // The output layer comes in several parts, in order, and every other matrix whole.
  DeviceMatrix inputs;
  DeviceMatrix at_outputs;
  const ExpertLoad* load = nullptr;  // for an expert, the tokens that the rows stand for
};

// These are called on the caller's thread, from the last layer to the first. Any may be empty.
struct GradientVisitor {
  std::function<void(const MatrixGradient&)> matrix;
  // Gets the gradient of a norm's weight, or of its bias.
  std::function<void(const WeightId&, std::span<const float>)> norm;
  // Gets the gradient at the first layer's input, with a row for each token.
  std::function<void(DeviceMatrix)> embedded;
};

// The loss is the sum of the labels' negative log-likelihoods. Without `draws`, a label is the next token of
// its window. With a number in [0, 1) for each token, it is drawn from the model's own prediction, so that
// squared gradients estimate the Fisher matrix. Returns the loss.
double backpropagate(BatchRun& batch, std::span<const Token> tokens, std::span<const double> draws,
                     const GradientVisitor& visit);

// Returns about how many multiplications that takes, in which it counts its progress.
double backward_multiplications(const LanguageModel& model, Count tokens);

}  // namespace quantscope
