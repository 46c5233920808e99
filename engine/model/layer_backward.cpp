#include "engine/model/layer_backward.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/backends/cpu/backward_kernels.h"
#include "engine/backends/cpu/matrix_product.h"

namespace quantscope {
namespace {

// Each call operator passes the gradient at one kind of node on to that node's inputs.
class LayerBackward {
 public:
  LayerBackward(BatchRun& batch, const Layer& layer, const LayerWeights& weights,
                std::vector<SharedMatrix>& values, const GradientVisitor& visit)
      : batch_(batch), layer_(layer), visit_(visit), weights_(weights), values_(values) {}

  // Returns the gradient at the layer's input.
  SharedMatrix run(SharedMatrix at_output) {
    gradients_.resize(values_.size());
    gradients_.back() = std::move(at_output);
    for (; values_.size() > 1; values_.pop_back(), gradients_.pop_back()) {
      node_ = &layer_.source_of(values_.size() - 1);
      at_output_ = gradients_.back()->matrix;
      std::visit(*this, node_->operation);
    }
    batch_.execution().advance(static_cast<Count>(layer_.multiplications) * at_output_.rows);
    return gradients_.front();
  }

  void operator()(const op::Linear& linear) {
    const ValueId read = node_->inputs[0];
    const bool adds = gradients_[read] != nullptr;
    if (!adds) gradients_[read] = batch_.make(input(0).rows, input(0).columns);
    multiply_back(linear.weight, input(0), at_output_, at_input(0), adds);
    if (!visit_.input) return;
    // The first matrix to read a value is the last to add to its gradient.
    const std::vector<WeightId> readers = layer_.readers_of(read);
    if (readers.front() == linear.weight) visit_.input({readers, input(0)}, at_input(0).data);
  }

  void operator()(const op::Normalize& norm) {
    const DeviceMatrix weight = weights_.at(norm.weight)->matrix;
    const Count length = weight.rows;
    const Count part = BatchRun::rows_in_part(at_output_.rows);
    const SharedMatrix sums = batch_.zeros(math::divide_up(at_output_.rows, part), length);
    const DeviceMatrix at_values = at_input(0);
    for_rows([&](Range own, WorkerQueue&) {
      const DeviceMatrix values = input(0).slice(own);
      kernels_.normalize({values.data, values.size() / length, length},
                         {weight.data, nullptr, norm.epsilon, norm.centres}, at_output_.slice(own).data,
                         at_values.slice(own).data, sums->matrix.data + own.begin / part * length);
    });
    if (!visit_.norm) return;
    visit_.norm(norm.weight, sum_of_rows(sums->matrix));
    if (weights_.contains(norm.weight.bias())) visit_.norm(norm.weight.bias(), sum_of_rows(at_output_));
  }

  void operator()(const op::Columns& columns) {
    const DeviceMatrix whole = at_input(0);
    for_rows([&](Range own, WorkerQueue&) {
      for (Count row = own.begin; row < own.end; ++row) {
        const float* from = at_output_.data + row * at_output_.columns;
        float* to = whole.data + row * whole.columns + columns.first;
        std::transform(from, from + at_output_.columns, to, to, std::plus());
      }
    });
  }

  void operator()(const op::Attend& attend) {
    const std::array at = {at_input(0), at_input(1), at_input(2)};
    batch_.for_windows(at_output_.rows, [&](Range own, WorkerQueue&) {
      kernels_.attend(
          {input(0).slice(own), input(1).slice(own), input(2).slice(own), attend.head_size, attend.window,
           attend.scale, values_.back()->matrix.slice(own).data},
          {at_output_.slice(own).data, at[0].slice(own).data, at[1].slice(own).data, at[2].slice(own).data});
    });
  }

  void operator()(const op::Rotate& rope) {
    std::vector<float> back = rope.turns.get();
    for (Count first = rope.head_size / 2; first < back.size(); first += rope.head_size)
      std::transform(&back[first], &back[first] + rope.head_size / 2, &back[first], std::negate());
    at_output_ = writable(values_.size() - 1);
    batch_.for_windows(at_output_.rows, [&](Range own, WorkerQueue& worker) {
      worker.queue().model().rotate(at_output_.slice(own), rope.head_size, back.data());
    });
    pass_on(0);
  }

  void operator()(const op::Activate& activate) {
    const bool is_gated = node_->inputs.size() > 1;
    const DeviceMatrix at_values = at_input(0);
    const DeviceMatrix at_factors = is_gated ? at_input(1) : DeviceMatrix();
    for_rows([&](Range own, WorkerQueue&) {
      kernels_.activate(input(0).slice(own), activate.activation,
                        is_gated ? input(1).slice(own).data : nullptr, at_output_.slice(own).data,
                        at_values.slice(own).data, is_gated ? at_factors.slice(own).data : nullptr);
    });
  }

  void operator()(const op::Add& /*add*/) {
    pass_on(0);
    pass_on(1);
  }

  void operator()(const op::AddExperts& mixture) {
    pass_on(0);
    const DeviceMatrix logits = input(2);
    float* at_logits = at_input(2).data;
    const std::vector<ExpertLoad> loads = route_tokens({logits.data, logits.size()}, logits.columns, mixture);
    // A share is a softmax's output, so each expert's pull on its own logit is taken from all logits again.
    std::vector<float> pulls(logits.rows);
    std::vector<float> shares(logits.size());
    for (Count expert = 0; expert < loads.size(); ++expert) {
      const ExpertLoad& load = loads[expert];
      const std::vector<float> own =
          load.tokens.empty() ? std::vector<float>() : expert_back(expert, load, mixture);
      for (Count i = 0; i < own.size(); ++i) {
        at_logits[load.tokens[i] * logits.columns + expert] += own[i];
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
      for (Count i = first; i < first + logits.columns; ++i) at_logits[i] -= pulls[token] * shares[i] / total;
    }
  }

 private:
  [[nodiscard]] DeviceMatrix input(std::size_t which) const { return values_[node_->inputs[which]]->matrix; }
  // Returns a value's gradient so far, for adding to. Two values share one until either is written.
  DeviceMatrix writable(ValueId value) {
    SharedMatrix& own = gradients_[value];
    if (!own)
      own = batch_.zeros(at_output_.rows, (value == 0 ? layer_.nodes.back() : layer_.source_of(value)).width);
    if (std::ranges::count(gradients_, own) > 1) {
      const SharedMatrix shared = std::exchange(own, batch_.make(own->matrix.rows, own->matrix.columns));
      std::copy_n(shared->matrix.data, shared->matrix.size(), own->matrix.data);
    }
    return own->matrix;
  }
  DeviceMatrix at_input(std::size_t which) { return writable(node_->inputs[which]); }
  SharedMatrix zeros_like(DeviceMatrix values) { return batch_.zeros(values.rows, values.columns); }
  void for_rows(const std::function<void(Range, WorkerQueue&)>& work) const {
    batch_.for_rows(at_output_.rows, work);
  }

  static std::vector<float> sum_of_rows(DeviceMatrix matrix) {
    std::vector<float> sums(matrix.columns);
    for (Count row = 0; row < matrix.rows; ++row)
      std::transform(sums.begin(), sums.end(), matrix.data + row * matrix.columns, sums.begin(), std::plus());
    return sums;
  }

  void pass_on(std::size_t which) {
    if (SharedMatrix& own = gradients_[node_->inputs[which]]; !own) {
      own = gradients_.back();
      return;
    }
    const DeviceMatrix sum = at_input(which);
    for_rows([&](Range own, WorkerQueue& worker) {
      worker.queue().model().move_rows(
          {.from = at_output_.slice(own), .to = sum.slice(own), .rows = own.size(), .adds = true});
    });
  }

  void multiply_back(const WeightId& id, DeviceMatrix inputs, DeviceMatrix at_outputs, DeviceMatrix at_inputs,
                     bool adds, const ExpertLoad* load = nullptr) {
    const DeviceMatrix weight = weights_.at(id)->matrix;
    if (visit_.matrix) visit_.matrix({id, {0, weight.rows}, inputs, at_outputs, load});
    cpu::compute({inputs.rows, weight.columns, weight.rows, at_outputs.data, weight.rows, weight.data,
                  weight.columns, false, at_inputs.data, weight.columns, 1, adds},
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
    multiply_back(own(expert_down), hidden, at.out->matrix, at.hidden->matrix, true, &load);
    kernels_.activate(values.gate->matrix, mixture.activation, values.up->matrix.data, at.hidden->matrix.data,
                      at.gate->matrix.data, at.up->matrix.data);
    multiply_back(own(expert_up), values.inputs->matrix, at.up->matrix, at.inputs->matrix, true, &load);
    multiply_back(own(expert_gate), values.inputs->matrix, at.gate->matrix, at.inputs->matrix, true, &load);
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
  const LayerWeights& weights_;
  std::vector<SharedMatrix>& values_;
  std::vector<SharedMatrix> gradients_;  // at each value
  const Node* node_ = nullptr;
  DeviceMatrix at_output_;
};

// Returns whether the backward pass reads a value.
bool is_read_backward(const Layer& layer, ValueId value) {
  if (value > 0 && std::holds_alternative<op::Attend>(layer.source_of(value).operation)) return true;
  return std::ranges::any_of(layer.nodes, [&](const Node& node) {
    const bool is_linear_map = std::holds_alternative<op::Add>(node.operation) ||
                               std::holds_alternative<op::Rotate>(node.operation) ||
                               std::holds_alternative<op::Columns>(node.operation);
    return !is_linear_map && std::ranges::count(node.inputs, value) > 0;
  });
}

}  // namespace

LayerTape::LayerTape(BatchRun& batch, const Layer& layer, LayerWeights weights, SharedMatrix input,
                     const BatchRun::Visitor& visit)
    : batch_(batch), layer_(layer), weights_(std::move(weights)), values_{std::move(input)} {
  batch.run(layer, weights_, values_, std::bind_front(is_read_backward, std::cref(layer)), visit);
}

SharedMatrix LayerTape::backward(SharedMatrix at_output, const GradientVisitor& visit) {
  return LayerBackward(batch_, layer_, weights_, values_, visit).run(std::move(at_output));
}

}  // namespace quantscope
