#include "engine/training/problems/transformer.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/backends/cpu/backward_kernels.h"
#include "engine/backends/cpu/matrix_product.h"
#include "engine/training/rounding/input_quantizer.h"

namespace quantscope {
namespace {

void add_row(const float* row, Count count, float factor, float* sum) {
  for (Count i = 0; i < count; ++i) sum[i] += factor * row[i];
}

// Returns one position's loss. With a `share` above zero, its logits become that share of their gradient.
double position_loss(std::span<float> logits, Token label, float cap, float share, float* scratch) {
  const cpu::BackwardKernels& kernels = cpu::widest_backward_kernels();
  const float top = kernels.largest(logits.data(), logits.size());
  const float own = logits[label];
  const float total = kernels.exponentials(logits.data(), logits.size(), top, scratch);
  if (share > 0) {
    scratch[label] -= total;
    const float factor = share / total;
    const float curvature = cap != 0 ? 1 / (cap * cap) : 0;
    for (Count i = 0; i < logits.size(); ++i)
      logits[i] = scratch[i] * factor * (1 - logits[i] * curvature * logits[i]);
  }
  return std::log(double{total}) + top - own;
}

}  // namespace

Transformer::Transformer(LanguageModel model, Execution& execution)
    : model_(std::move(model)), batch_(model_, execution) {
  for (const WeightId& weight : model_.graph.weights()) {
    if (weight.role == WeightRole::output && model_.ties_embeddings()) {
      indices_[weight] = indices_.at({WeightRole::embedding});
    } else if (indices_.emplace(weight, weights_.size()).second) {
      const WeightReader reader(model_, {}, weight, execution);
      weights_.push_back(weight);
      shapes_.push_back({nullptr, reader.rows(), reader.columns()});
    }
  }
}

std::vector<std::string> Transformer::names() const {
  std::vector<std::string> all(weights_.size());
  std::ranges::transform(weights_, all.begin(),
                         [&](const WeightId& weight) { return model_.tensor_of(weight).name; });
  return all;
}

Tensors Transformer::read_parameters() const {
  Tensors parameters;
  for (std::size_t i = 0; i < weights_.size(); ++i) {
    std::vector<float>& values = parameters.emplace_back(shapes_[i].size());
    WeightReader(model_, {}, weights_[i], batch_.execution())
        .read({0, shapes_[i].rows}, values.data(), batch_.execution());
    if (!all_finite(values))
      throw Error(model_.catalog().label + ": " + model_.tensor_of(weights_[i]).name +
                  " has values that are not finite");
  }
  return parameters;
}

std::vector<QuantizedTensor> Transformer::layer_matrices() const {
  std::vector<QuantizedTensor> matrices;
  for (std::size_t i = 0; i < weights_.size(); ++i) {
    if (is_layer_matrix(model_, weights_[i]))
      matrices.push_back(
          {i, shapes_[i].rows, shapes_[i].columns, weights_[i].layer, model_.tensor_of(weights_[i]).name});
  }
  return matrices;
}

DeviceMatrix Transformer::matrix_of(const Network& network, const WeightId& weight) const {
  const std::size_t index = indices_.at(weight);
  // No kernel writes to a weight.
  return {const_cast<float*>(network[index].data()), shapes_[index].rows, shapes_[index].columns};
}

LayerWeights Transformer::weights_of(const Network& network, const Layer& layer) const {
  LayerWeights weights;
  for (const WeightId& weight : layer.weights)
    weights[weight] = std::make_shared<DeviceArray>(matrix_of(network, weight));
  return weights;
}

SharedMatrix Transformer::embed(const Network& network, const Tokens& inputs) {
  const ModelGraph& graph = model_.graph;
  SharedMatrix state = batch_.zeros(inputs.size(), graph.width);
  const float* table = matrix_of(network, {WeightRole::embedding}).data;
  const float* positions =
      graph.has_position_embeddings ? matrix_of(network, {WeightRole::positions}).data : nullptr;
  for (Count i = 0; i < inputs.size(); ++i) {
    float* own = state->matrix.data + i * graph.width;
    add_row(table + inputs[i] * graph.width, graph.width, graph.embedding_scale, own);
    if (positions != nullptr) add_row(positions + i % model_.context * graph.width, graph.width, 1, own);
  }
  return state;
}

void Transformer::add_embedding_gradients(const Tokens& inputs, DeviceMatrix at_embedded,
                                          Tensors& gradients) const {
  const ModelGraph& graph = model_.graph;
  float* table = gradients[indices_.at({WeightRole::embedding})].data();
  float* positions =
      graph.has_position_embeddings ? gradients[indices_.at({WeightRole::positions})].data() : nullptr;
  for (Count i = 0; i < inputs.size(); ++i) {
    const float* own = at_embedded.data + i * graph.width;
    add_row(own, graph.width, graph.embedding_scale, table + inputs[i] * graph.width);
    if (positions != nullptr) add_row(own, graph.width, 1, positions + i % model_.context * graph.width);
  }
}

SharedMatrix Transformer::forward(const Network& network, const Tokens& inputs,
                                  std::vector<LayerTape>* tapes) {
  BatchRun::Visitor round_input;
  if (network.inputs != nullptr) {
    round_input = [&](const MatrixInput& input) {
      network.inputs->forward(indices_.at(input.readers.front()), {input.values.data, input.values.size()},
                              input.values.columns,
                              tapes != nullptr ? std::optional(network.update) : std::nullopt);
    };
  }
  SharedMatrix state = embed(network, inputs);
  const std::vector<Layer>& layers = model_.graph.layers;
  for (std::size_t i = 0; i <= layers.size(); ++i) {
    const Layer& layer = i < layers.size() ? layers[i] : model_.graph.final_norm;
    if (tapes != nullptr) {
      state = tapes->emplace_back(batch_, layer, weights_of(network, layer), std::move(state), round_input)
                  .output();
      continue;
    }
    std::vector<SharedMatrix> values = {std::move(state)};
    batch_.run(layer, weights_of(network, layer), values, {}, round_input);
    state = values.back();
  }
  return state;
}

SharedMatrix Transformer::logits_of(const Network& network, DeviceMatrix states) {
  const DeviceMatrix layer = matrix_of(network, {WeightRole::output});
  SharedMatrix logits = batch_.make(states.rows, layer.rows);
  cpu::compute({states.rows, layer.rows, states.columns, states.data, states.columns, layer.data,
                layer.columns, true, logits->matrix.data, layer.rows},
               batch_.execution());
  if (const float cap = model_.graph.logit_cap; cap != 0) {
    batch_.for_rows(states.rows, [&](Range own, WorkerQueue& worker) {
      worker.queue().model().activate(logits->matrix.slice(own), {math::Activation::Kind::soft_cap, cap},
                                      nullptr);
    });
  }
  return logits;
}

Count Transformer::logit_rows() const {
  constexpr Count kMostLogits = Count{1} << 25U;
  return std::clamp<Count>(std::bit_floor(kMostLogits / model_.graph.vocabulary), 256, 4096);
}

double Transformer::output_loss(const Network& network, DeviceMatrix states, const Tokens& labels,
                                Tensors* gradients, float* at_states) {
  const DeviceMatrix layer = matrix_of(network, {WeightRole::output});
  const float share = gradients != nullptr ? 1 / static_cast<float>(labels.size()) : 0;
  std::vector<double> losses(labels.size());
  for (Count first = 0; first < states.rows; first += logit_rows()) {
    const DeviceMatrix part = states.slice({first, std::min(first + logit_rows(), states.rows)});
    const SharedMatrix logits = logits_of(network, part);
    float* data = logits->matrix.data;
    batch_.for_rows(part.rows, [&](Range own, WorkerQueue& worker) {
      float* scratch = worker.host_array<float>(layer.rows).data();
      for (Count row = own.begin; row < own.end; ++row)
        losses[first + row] = position_loss({data + row * layer.rows, layer.rows}, labels[first + row],
                                            model_.graph.logit_cap, share, scratch);
    });
    if (gradients == nullptr) continue;
    cpu::compute({part.rows, layer.columns, layer.rows, data, layer.rows, layer.data, layer.columns, false,
                  at_states + first * layer.columns, layer.columns},
                 batch_.execution());
    cpu::compute({layer.rows, layer.columns, part.rows, data, layer.rows, part.data, part.columns, false,
                  (*gradients)[indices_.at({WeightRole::output})].data(), layer.columns, 1, first > 0, true},
                 batch_.execution());
  }
  return std::accumulate(losses.begin(), losses.end(), 0.0);
}

std::vector<float> Transformer::logits(const Network& network, const Tokens& inputs) {
  const SharedMatrix found = logits_of(network, forward(network, inputs)->matrix);
  return {found->matrix.data, found->matrix.data + found->matrix.size()};
}

double Transformer::loss(const Network& network, const TokenBatch& batch) {
  return output_loss(network, forward(network, batch.inputs)->matrix, batch.labels) /
         static_cast<double>(batch.labels.size());
}

GradientVisitor Transformer::gradient_writer(const Network& network, Tensors& gradients) const {
  GradientVisitor writer;
  writer.matrix = [this, &gradients](const MatrixGradient& found) {
    const DeviceMatrix inputs = found.inputs;
    const DeviceMatrix at_outputs = found.at_outputs;
    cpu::compute(
        {at_outputs.columns, inputs.columns, inputs.rows, at_outputs.data, at_outputs.columns, inputs.data,
         inputs.columns, false, gradients[indices_.at(found.weight)].data(), inputs.columns, 1, false, true},
        batch_.execution());
    if (!indices_.contains(found.weight.bias())) return;
    float* of_bias = gradients[indices_.at(found.weight.bias())].data();
    for (Count row = 0; row < at_outputs.rows; ++row)
      add_row(at_outputs.data + row * at_outputs.columns, at_outputs.columns, 1, of_bias);
  };
  writer.norm = [this, &gradients](const WeightId& weight, FloatSpan found) {
    std::ranges::copy(found, gradients[indices_.at(weight)].begin());
  };
  if (network.inputs != nullptr) {
    writer.input = [this, &network](const MatrixInput& input, float* gradient) {
      network.inputs->backward(indices_.at(input.readers.front()), {input.values.data, input.values.size()},
                               gradient);
    };
  }
  return writer;
}

double Transformer::find_gradients(const Network& network, const TokenBatch& batch, Tensors& gradients) {
  gradients.resize(weights_.size());
  for (std::size_t i = 0; i < weights_.size(); ++i) {
    // A product overwrites the gradient of a matrix, unless that is of an expert, which no token may reach.
    const bool is_overwritten = i == indices_.at({WeightRole::output}) ||
                                (is_layer_matrix(model_, weights_[i]) && !weights_[i].expert);
    if (!is_overwritten || gradients[i].empty()) gradients[i].assign(shapes_[i].size(), 0);
    batch_.execution().check_stop();
  }
  std::vector<LayerTape> tapes;
  const SharedMatrix states = forward(network, batch.inputs, &tapes);
  SharedMatrix gradient = batch_.make(states->matrix.rows, states->matrix.columns);
  const double sum = output_loss(network, states->matrix, batch.labels, &gradients, gradient->matrix.data);
  const GradientVisitor writer = gradient_writer(network, gradients);
  for (; !tapes.empty(); tapes.pop_back()) gradient = tapes.back().backward(std::move(gradient), writer);
  add_embedding_gradients(batch.inputs, gradient->matrix, gradients);
  return sum / static_cast<double>(batch.labels.size());
}

Count Transformer::parameter_count() const {
  return std::transform_reduce(shapes_.begin(), shapes_.end(), Count{0}, std::plus(),
                               std::mem_fn(&DeviceMatrix::size));
}

Count Transformer::working_bytes(Count tokens) const {
  Count for_token = 0;
  Count widest = 0;
  for (const Layer& layer : model_.graph.layers) {
    Count own = 0;
    for (const Node& node : layer.nodes) own += node.width;
    for_token += own;
    widest = std::max(widest, own);
  }
  return sizeof(float) *
         (tokens * (for_token + widest) + std::min(tokens, logit_rows()) * model_.graph.vocabulary);
}

}  // namespace quantscope
