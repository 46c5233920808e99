#include "engine/training/problems/digits_network.h"

#include <fmt/core.h>

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "engine/checkpoints/synthetic/distributions.h"
#include "engine/training/rounding/input_quantizer.h"

namespace quantscope::digits_network {
namespace {

// Eigen is used only for matrix products. Its reductions add in an order that depends on memory alignment,
// which would keep a run from repeating exactly.
using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using MatrixView = Eigen::Map<const Matrix>;

MatrixView rows_of(FloatSpan values, Count columns) {
  return {values.data(), static_cast<Eigen::Index>(values.size() / columns),
          static_cast<Eigen::Index>(columns)};
}

std::vector<float> layer(FloatSpan inputs, FloatSpan weights, FloatSpan bias) {
  const Count width = weights.size() / bias.size();
  const MatrixView in = rows_of(inputs, width);
  std::vector<float> outputs;
  outputs.reserve(inputs.size() / width * bias.size());
  for (Eigen::Index row = 0; row < in.rows(); ++row) outputs.insert(outputs.end(), bias.begin(), bias.end());
  Eigen::Map<Matrix>(outputs.data(), in.rows(), static_cast<Eigen::Index>(bias.size())).noalias() +=
      in * rows_of(weights, width).transpose();
  return outputs;
}

void layer_gradients(const std::vector<float>& inputs, const std::vector<float>& of_outputs,
                     std::vector<float>& of_weights, std::vector<float>& of_bias) {
  const Count outputs = of_bias.size();
  const MatrixView in = rows_of(inputs, of_weights.size() / outputs);
  Eigen::Map<Matrix>(of_weights.data(), static_cast<Eigen::Index>(outputs), in.cols()).noalias() =
      rows_of(of_outputs, outputs).transpose() * in;
  std::ranges::fill(of_bias, 0.0F);
  for (Count first = 0; first < of_outputs.size(); first += outputs) {
    for (Count i = 0; i < outputs; ++i) of_bias[i] += of_outputs[first + i];
  }
}

std::vector<float> input_gradients(FloatSpan of_outputs, FloatSpan weights, Count width) {
  const MatrixView at_outputs = rows_of(of_outputs, weights.size() / width);
  std::vector<float> of_inputs(static_cast<Count>(at_outputs.rows()) * width);
  Eigen::Map<Matrix>(of_inputs.data(), at_outputs.rows(), static_cast<Eigen::Index>(width)).noalias() =
      at_outputs * rows_of(weights, width);
  return of_inputs;
}

struct ForwardPass {
  std::vector<float> pixels;
  std::vector<float> hidden;
  std::vector<float> probabilities;
  Evaluation evaluation;

  // `update` is set if a backward pass will follow.
  ForwardPass(const Network& parameters, const DigitImages& images, std::optional<Count> update = {})
      : pixels(images.pixels) {
    if (parameters.inputs != nullptr) parameters.inputs->forward(0, pixels, DigitImages::kPixels, update);
    hidden = layer(pixels, parameters[0], parameters[1]);
    for (float& value : hidden) value = value < 0 ? 0 : value;  // NaN stays
    if (parameters.inputs != nullptr) parameters.inputs->forward(2, hidden, kHidden, update);
    probabilities = layer(hidden, parameters[2], parameters[3]);
    for (Count image = 0; image < images.size(); ++image) {
      const std::span<float> logits(&probabilities[image * kClasses], kClasses);
      const auto best = std::ranges::max_element(logits);
      evaluation.accuracy += best - logits.begin() == images.labels[image] ? 1 : 0;
      const float top = *best;
      const float own = logits[static_cast<std::size_t>(images.labels[image])] - top;
      float sum = 0;
      for (float& value : logits) sum += value = std::exp(value - top);
      for (float& value : logits) value /= sum;
      evaluation.loss += static_cast<double>(std::log(sum) - own);
    }
    evaluation = {evaluation.loss / static_cast<double>(images.size()),
                  evaluation.accuracy / static_cast<double>(images.size())};
  }
};

}  // namespace

Tensors starting_parameters(std::uint64_t seed) {
  Tensors parameters;
  for (std::size_t i = 0; i < kSizes.size(); ++i) {
    std::vector<float>& values = parameters.emplace_back(kSizes[i]);
    make_generator("uniform", {}, {seed, stream_for(Draw::start, i)}, "digits")({0, values.size()},
                                                                                values.data());
    const float bound = 1 / std::sqrt(static_cast<float>(i < 2 ? DigitImages::kPixels : kHidden));
    for (float& value : values) value *= bound;
  }
  return parameters;
}

DigitImages batch(std::uint64_t seed, Count step) {
  const DigitImages& training = digits().training;
  DigitImages drawn;
  for (const double chance :
       random_shares({seed, stream_for(Draw::batch)}, {step * kBatch, (step + 1) * kBatch}))
    drawn.add(training, static_cast<Count>(chance * static_cast<double>(training.size())));
  return drawn;
}

double find_gradients(const Network& parameters, const DigitImages& images, Tensors& gradients) {
  ForwardPass pass(parameters, images, parameters.update);
  std::vector<float>& of_logits = pass.probabilities;
  for (Count image = 0; image < images.size(); ++image)
    of_logits[image * kClasses + static_cast<Count>(images.labels[image])] -= 1;
  for (float& value : of_logits) value /= static_cast<float>(images.size());

  gradients.resize(kSizes.size());
  for (std::size_t i = 0; i < kSizes.size(); ++i) gradients[i].resize(kSizes[i]);
  layer_gradients(pass.hidden, of_logits, gradients[2], gradients[3]);
  std::vector<float> of_hidden = input_gradients(of_logits, parameters[2], kHidden);
  if (parameters.inputs != nullptr) parameters.inputs->backward(2, pass.hidden, of_hidden.data());
  for (Count i = 0; i < of_hidden.size(); ++i) of_hidden[i] = pass.hidden[i] == 0 ? 0 : of_hidden[i];
  layer_gradients(pass.pixels, of_hidden, gradients[0], gradients[1]);
  // The pixels need no gradient, but their step does.
  if (parameters.inputs != nullptr)
    parameters.inputs->backward(0, pass.pixels,
                                input_gradients(of_hidden, parameters[0], DigitImages::kPixels).data());
  return pass.evaluation.loss;
}

Evaluation evaluate(const Network& parameters, const DigitImages& images) {
  return ForwardPass(parameters, images).evaluation;
}

}  // namespace quantscope::digits_network
