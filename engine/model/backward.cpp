#include "engine/model/backward.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/backends/cpu/backward_kernels.h"
#include "engine/backends/cpu/matrix_product.h"
#include "engine/core/error.h"
#include "engine/io/spool.h"
#include "engine/model/output_gradient.h"

namespace quantscope {
namespace {

// Each call operator passes the gradient at one kind of node on to that node's inputs.
class LayerBackward {
 public:
  // Runs the layer forward, and keeps all of its values.
  LayerBackward(BatchRun& batch, const Layer& layer, SharedMatrix input, const GradientVisitor& visit)
      : batch_(batch), layer_(layer), visit_(visit), weights_(batch.load(layer)), values_{std::move(input)} {
    batch.run(layer, weights_, values_, [](ValueId) { return true; });
  }

  [[nodiscard]] DeviceMatrix output() const { return values_.back()->matrix; }

  // Returns the gradient at the layer's input.
  SharedMatrix run(SharedMatrix at_output) {
    gradients_.resize(values_.size());
    gradients_.back() = std::move(at_output);
    for (; values_.size() > 1; values_.pop_back(), gradients_.pop_back()) {
      node_ = &layer_.source_of(values_.size() - 1);
      at_output_ = gradients_.back()->matrix;
      for (const ValueId input : node_->inputs) {
        if (!gradients_[input]) gradients_[input] = zeros_like(values_[input]->matrix);
      }
      std::visit(*this, node_->operation);
    }
    batch_.execution().advance(static_cast<Count>(layer_.multiplications) * at_output_.rows);
    return gradients_.front();
  }

  void operator()(const op::Linear& linear) {
    multiply_back(linear.weight, input(0), at_output_, at_input(0));
  }

  void operator()(const op::Normalize& norm) {
    const DeviceMatrix weight = weights_.at(norm.weight)->matrix;
    const Count length = weight.rows;
    const SharedMatrix sums = batch_.zeros(at_output_.rows / batch_.model().context, length);
    for_windows([&](Range own, WorkerQueue&) {
      const DeviceMatrix values = input(0).slice(own);
      kernels_.normalize({values.data, values.size() / length, length},
                         {weight.data, nullptr, norm.epsilon, norm.centres}, at_output_.slice(own).data,
                         at_input(0).slice(own).data, sums->matrix.data + own.begin / own.size() * length);
    });
    if (!visit_.norm) return;
    visit_.norm(norm.weight, sum_of_rows(sums->matrix));
    if (weights_.contains(norm.weight.bias())) visit_.norm(norm.weight.bias(), sum_of_rows(at_output_));
  }

  void operator()(const op::Columns& columns) {
    for_windows([&](Range own, WorkerQueue&) {
      for (Count row = own.begin; row < own.end; ++row) {
        const float* from = at_output_.data + row * at_output_.columns;
        float* to = at_input(0).data + row * at_input(0).columns + columns.first;
        std::transform(from, from + at_output_.columns, to, to, std::plus());
      }
    });
  }

  void operator()(const op::Attend& attend) {
    for_windows([&](Range own, WorkerQueue&) {
      kernels_.attend({input(0).slice(own), input(1).slice(own), input(2).slice(own), attend.head_size,
                       attend.window, attend.scale, output().slice(own).data},
                      {at_output_.slice(own).data, at_input(0).slice(own).data, at_input(1).slice(own).data,
                       at_input(2).slice(own).data});
    });
  }

  void operator()(const op::Rotate& rope) {
    std::vector<float> back = rope.turns.get();
    for (Count i = 0; i < back.size(); ++i) back[i] *= i % rope.head_size < rope.head_size / 2 ? 1.0F : -1.0F;
    for_windows([&](Range own, WorkerQueue& worker) {
      worker.queue().model().rotate(at_output_.slice(own), rope.head_size, back.data());
    });
    pass_on(0);
  }

  void operator()(const op::Activate& activate) {
    const bool is_gated = node_->inputs.size() > 1;
    for_windows([&](Range own, WorkerQueue&) {
      kernels_.activate(input(0).slice(own), activate.activation,
                        is_gated ? input(1).slice(own).data : nullptr, at_output_.slice(own).data,
                        at_input(0).slice(own).data, is_gated ? at_input(1).slice(own).data : nullptr);
    });
  }

  void operator()(const op::Add& /*add*/) {
    pass_on(0);
    pass_on(1);
  }

  void operator()(const op::AddExperts& mixture) {
    pass_on(0);
    const DeviceMatrix logits = input(2);
    const std::vector<ExpertLoad> loads = route_tokens({logits.data, logits.size()}, logits.columns, mixture);
    // A share is a softmax's output, so each expert's pull on its own logit is taken from all logits again.
    std::vector<float> pulls(logits.rows);
    std::vector<float> shares(logits.size());
    for (Count expert = 0; expert < loads.size(); ++expert) {
      const ExpertLoad& load = loads[expert];
      const std::vector<float> own =
          load.tokens.empty() ? std::vector<float>() : expert_back(expert, load, mixture);
      for (Count i = 0; i < own.size(); ++i) {
        at_input(2).data[load.tokens[i] * logits.columns + expert] += own[i];
        pulls[load.tokens[i]] += own[i];
        shares[load.tokens[i] * logits.columns + expert] = load.shares[i];
      }
    }
    for (Count token = 0, first = 0; token < logits.rows; ++token, first += logits.columns) {
      const float* own = logits.data + first;
      const float total = mixture.renormalises
                              ? 1
                              : kernels_.exponentials(own, logits.columns,
                                                      kernels_.largest(own, logits.columns), &shares[first]);
      for (Count i = first; i < first + logits.columns; ++i)
        at_input(2).data[i] -= pulls[token] * shares[i] / total;
    }
  }

 private:
  [[nodiscard]] DeviceMatrix input(std::size_t which) const { return values_[node_->inputs[which]]->matrix; }
  [[nodiscard]] DeviceMatrix at_input(std::size_t which) const {
    return gradients_[node_->inputs[which]]->matrix;
  }
  SharedMatrix zeros_like(DeviceMatrix values) { return batch_.zeros(values.rows, values.columns); }
  void for_windows(const std::function<void(Range, WorkerQueue&)>& work) const {
    batch_.for_windows(at_output_.rows, work);
  }

  static std::vector<float> sum_of_rows(DeviceMatrix matrix) {
    std::vector<float> sums(matrix.columns);
    for (Count row = 0; row < matrix.rows; ++row)
      std::transform(sums.begin(), sums.end(), matrix.data + row * matrix.columns, sums.begin(), std::plus());
    return sums;
  }

  void pass_on(std::size_t which) {
    for_windows([&](Range own, WorkerQueue& worker) {
      worker.queue().model().move_rows({.from = at_output_.slice(own),
                                        .to = at_input(which).slice(own),
                                        .rows = own.size(),
                                        .adds = true});
    });
  }

  void multiply_back(const WeightId& id, DeviceMatrix inputs, DeviceMatrix at_outputs, DeviceMatrix at_inputs,
                     const ExpertLoad* load = nullptr) {
    const DeviceMatrix weight = weights_.at(id)->matrix;
    if (visit_.matrix) visit_.matrix({id, {0, weight.rows}, inputs, at_outputs, load});
    cpu::compute({inputs.rows, weight.columns, weight.rows, at_outputs.data, weight.rows, weight.data,
                  weight.columns, false, at_inputs.data, weight.columns, 1, true},
                 batch_.execution());
  }

  // Returns, for each of the expert's tokens, its share times the gradient at that share.
  std::vector<float> expert_back(Count expert, const ExpertLoad& load, const op::AddExperts& mixture) {
    using enum WeightRole;
    const auto own = [&](WeightRole role) { return WeightId{role, false, layer_.index, expert}; };
    const ExpertValues values =
        batch_.run_expert(own(expert_gate), weights_, batch_.gather(input(1), load), mixture.activation);
    const DeviceMatrix hidden = values.hidden->matrix;
    const ExpertValues at{zeros_like(values.inputs->matrix), zeros_like(hidden), zeros_like(hidden),
                          zeros_like(hidden), batch_.gather(at_output_, load, load.shares.data())};
    multiply_back(own(expert_down), hidden, at.out->matrix, at.hidden->matrix, &load);
    kernels_.activate(values.gate->matrix, mixture.activation, values.up->matrix.data, at.hidden->matrix.data,
                      at.gate->matrix.data, at.up->matrix.data);
    multiply_back(own(expert_up), values.inputs->matrix, at.up->matrix, at.inputs->matrix, &load);
    multiply_back(own(expert_gate), values.inputs->matrix, at.gate->matrix, at.inputs->matrix, &load);
    batch_.scatter(at.inputs->matrix, load, at_input(1));
    std::vector<float> pulls(load.tokens.size());
    for (Count i = 0; i < pulls.size(); ++i) {
      const DeviceMatrix out = values.out->matrix.slice({i, i + 1});
      pulls[i] =
          std::inner_product(out.data, out.data + out.columns, at.out->matrix.slice({i, i + 1}).data, 0.0F);
    }
    return pulls;
  }

  BatchRun& batch_;
  const Layer& layer_;
  const GradientVisitor& visit_;
  const cpu::BackwardKernels& kernels_ = cpu::widest_backward_kernels();
  LayerWeights weights_;
  std::vector<SharedMatrix> values_;
  std::vector<SharedMatrix> gradients_;  // at each value
  const Node* node_ = nullptr;
  DeviceMatrix at_output_;
};

}  // namespace

double backpropagate(BatchRun& batch, std::span<const Token> tokens, std::span<const double> draws,
                     const GradientVisitor& visit) {
  const ModelGraph& graph = batch.model().graph;
  Spool inputs;
  SharedMatrix state = batch.embed(batch.model(), tokens);
  const Count bytes = state->matrix.bytes();
  for (const Layer& layer : graph.layers) {
    inputs.append(state->matrix.data, bytes);
    std::vector<SharedMatrix> values = {std::move(state)};
    batch.run(layer, batch.load(layer), values);
    state = values.back();
  }

  LayerBackward last(batch, graph.final_norm, std::move(state), visit);
  auto [loss, gradient] = output_gradient(batch, last.output(), tokens, draws, visit);
  if (!std::isfinite(loss))
    throw Error(batch.model().catalog().label +
                ": its output is not finite; analyze counts the weights that are not");
  gradient = last.run(std::move(gradient));
  for (Count layer = graph.layers.size(); layer-- > 0;) {
    state = batch.make(tokens.size(), graph.width);
    inputs.read({layer * bytes, (layer + 1) * bytes}, state->matrix.data);
    gradient = LayerBackward(batch, graph.layers[layer], std::move(state), visit).run(std::move(gradient));
  }
  if (visit.embedded) visit.embedded(gradient->matrix);
  return loss;
}

double backward_multiplications(const LanguageModel& model, Count tokens) {
  auto for_token = static_cast<double>(model.graph.vocabulary * model.graph.width);
  for (const Layer& layer : model.graph.layers) for_token += layer.multiplications;
  return 3 * for_token * static_cast<double>(tokens);
}

}  // namespace quantscope
