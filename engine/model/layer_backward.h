// The backward pass through one layer of a language model, on the processor.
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
  // Gets an input of matrices outside the experts, and may change its whole gradient and its values.
  std::function<void(const MatrixInput&, float* gradient)> input;
};

// A layer that has been run forward, with the values that its backward pass needs.
class LayerTape {
 public:
  // The batch and the layer must outlive it. `visit` is as for BatchRun::run().
  LayerTape(BatchRun& batch, const Layer& layer, LayerWeights weights, SharedMatrix input,
            const BatchRun::Visitor& visit = {});

  [[nodiscard]] const SharedMatrix& output() const { return values_.back(); }
  // Returns the gradient at the layer's input. It uses the values up, so it may be called only once.
  SharedMatrix backward(SharedMatrix at_output, const GradientVisitor& visit);

 private:
  BatchRun& batch_;
  const Layer& layer_;
  LayerWeights weights_;
  std::vector<SharedMatrix> values_;
};

}  // namespace quantscope
