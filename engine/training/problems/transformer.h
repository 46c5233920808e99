// A language model whose weights are a trainer's parameters: its logits, its loss and its gradients.
#pragma once

#include "engine/model/layer_backward.h"
#include "engine/training/problem.h"

namespace quantscope {

// Whole windows, and the token that follows each position.
struct TokenBatch {
  Tokens inputs;
  Tokens labels;
};

// The parameters are the model's weights in the order of weights(), each as the graph uses it.
class Transformer {
 public:
  // The execution's backend must share the host's memory.
  Transformer(LanguageModel model, Execution& execution);
  Transformer(const Transformer&) = delete;
  Transformer& operator=(const Transformer&) = delete;

  // A tied output layer is not among them, because it is the embedding.
  [[nodiscard]] const std::vector<WeightId>& weights() const { return weights_; }
  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] Tensors read_parameters() const;
  // Returns the matrices within the layers.
  [[nodiscard]] std::vector<QuantizedTensor> layer_matrices() const;

  // Returns a row of logits for each input.
  std::vector<float> logits(const Network& network, const Tokens& inputs);
  // Both return the mean negative log-likelihood of the labels.
  double loss(const Network& network, const TokenBatch& batch);
  double find_gradients(const Network& network, const TokenBatch& batch, Tensors& gradients);

  // These return the number of parameters, and about the bytes that find_gradients() needs beside them.
  [[nodiscard]] Count parameter_count() const;
  [[nodiscard]] Count working_bytes(Count tokens) const;

 private:
  [[nodiscard]] DeviceMatrix matrix_of(const Network& network, const WeightId& weight) const;
  [[nodiscard]] LayerWeights weights_of(const Network& network, const Layer& layer) const;
  SharedMatrix embed(const Network& network, const Tokens& inputs);
  // Returns the states after the final norm. With `tapes`, it keeps what the backward pass needs.
  SharedMatrix forward(const Network& network, const Tokens& inputs, std::vector<LayerTape>* tapes = nullptr);
  SharedMatrix logits_of(const Network& network, DeviceMatrix states);
  // Returns the sum of the losses. With `gradients`, it writes that of the output layer and `at_states`.
  double output_loss(const Network& network, DeviceMatrix states, const Tokens& labels,
                     Tensors* gradients = nullptr, float* at_states = nullptr);
  [[nodiscard]] GradientVisitor gradient_writer(const Network& network, Tensors& gradients) const;
  void add_embedding_gradients(const Tokens& inputs, DeviceMatrix at_embedded, Tensors& gradients) const;
  [[nodiscard]] Count logit_rows() const;

  LanguageModel model_;
  BatchRun batch_;
  std::vector<WeightId> weights_;
  std::vector<DeviceMatrix> shapes_;  // of each parameter, with no data
  std::map<WeightId, std::size_t> indices_;
};

}  // namespace quantscope
