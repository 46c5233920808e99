// A 64-128-10 ReLU network with softmax cross-entropy, on the handwritten digits.
#pragma once

#include <array>

#include "engine/training/problem.h"
#include "engine/training/problems/digits.h"

namespace quantscope::digits_network {

constexpr Count kHidden = 128;
constexpr Count kClasses = 10;
constexpr Count kBatch = 64;
constexpr Count kDefaultSteps = 1500;
// The tensors are the first matrix, its bias, the second matrix and its bias. A matrix is [outputs, inputs].
inline constexpr std::array kSizes = {kHidden * DigitImages::kPixels, kHidden, kClasses* kHidden, kClasses};

// Returns parameters that are uniform within ±1 / sqrt(fan-in).
Tensors starting_parameters(std::uint64_t seed);
// Draws the batch of a step from the training images, with replacement.
DigitImages batch(std::uint64_t seed, Count step);

// Writes the gradients of the mean loss over the images, and returns that loss.
double find_gradients(const Network& parameters, const DigitImages& images, Tensors& gradients);

struct Evaluation {
  double loss = 0;  // the mean; not finite once the network has overflowed
  double accuracy = 0;
};

Evaluation evaluate(const Network& parameters, const DigitImages& images);

}  // namespace quantscope::digits_network
