// A 64-128-10 ReLU network with softmax cross-entropy, on the handwritten digits.
#pragma once

#include <array>
#include <optional>

#include "engine/training/problems/digits.h"

namespace quantscope {

// A model's tensors, or their gradients.
using Tensors = std::vector<std::vector<float>>;

namespace digits_network {

constexpr Count kHidden = 128;
constexpr Count kClasses = 10;
constexpr Count kBatch = 64;
constexpr Count kDefaultSteps = 1500;
// The first matrix and its bias, then the second and its bias. A matrix is [outputs, inputs].
inline constexpr std::array kSizes = {kHidden * DigitImages::kPixels, kHidden, kClasses* kHidden, kClasses};
inline constexpr std::array<std::size_t, 2> kMatrices = {0, 2};

// Uniform in +-1 / sqrt(fan-in).
Tensors starting_parameters(std::uint64_t seed);
// Drawn from the training images, with replacement.
DigitImages batch(std::uint64_t seed, Count step);

// Returns the mean loss.
double find_gradients(const Tensors& parameters, const DigitImages& images, Tensors& gradients);

struct Evaluation {
  double loss = 0;  // the mean; not finite once the network has overflowed
  double accuracy = 0;
};

Evaluation evaluate(const Tensors& parameters, const DigitImages& images);

}  // namespace digits_network
}  // namespace quantscope
