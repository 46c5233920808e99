#include "engine/model/run_layer.h"

#include <algorithm>
#include <cmath>

#include "engine/model/routing.h"

namespace quantscope {
namespace {

// Each call operator runs one kind of node, and returns its value.
class LayerRun {
 public:
  LayerRun(const Layer& layer, const LayerWeights& weights, const Hook& hook, WorkerQueue& worker)
      : layer_(layer), weights_(weights), hook_(hook), worker_(worker), kernels_(worker.queue().model()) {}

  Execution::Merge run(DeviceMatrix state, const Execution& execution) {
    values_ = {state};
    for (const Node& node : layer_.nodes) {
      execution.check_stop();
      node_ = &node;
      values_.push_back(std::visit(*this, node.operation));
    }
    if (values_.back().data != state.data)
      worker_.queue().copy(values_.back().data, state.data, state.bytes());
    worker_.finish();
    return Execution::in_turn(std::move(merges_));
  }

  void run_one(const Node& node, std::span<const DeviceMatrix> inputs, DeviceMatrix out) {
    node_ = &node;
    out_ = out;
    values_.resize(layer_.nodes.size());
    for (std::size_t i = 0; i < inputs.size(); ++i) values_[node.inputs[i]] = inputs[i];
    if (node.overwrites_input() && out.data != input(0).data) {
      worker_.queue().copy(input(0).data, out.data, out.bytes());
      values_[node.inputs[0]] = out;
    }
    std::visit(*this, node.operation);
    worker_.finish();
  }

  DeviceMatrix operator()(const op::Linear& linear) {
    const WeightId& first_reader = readers_.try_emplace(node_->inputs[0], linear.weight).first->second;
    return multiply(input(0), linear.weight, first_reader);
  }

  DeviceMatrix operator()(const op::Normalize& norm) {
    const DeviceMatrix weight = weights_.at(norm.weight)->matrix;
    const DeviceMatrix out = make(input(0).rows, node_->width);
    kernels_.normalize({input(0).data, out.size() / weight.rows, weight.rows},
                       {weight.data, bias_in(weights_, norm.weight), norm.epsilon, norm.centres}, out.data);
    return out;
  }

  DeviceMatrix operator()(const op::Columns& columns) {
    const DeviceMatrix out = make(input(0).rows, node_->width);
    kernels_.move_rows({.from = input(0), .to = out, .rows = out.rows, .first_column = columns.first});
    return out;
  }

  DeviceMatrix operator()(const op::Attend& attend) {
    const auto cached = [&](DeviceMatrix values, WeightRole role) {
      const Site site{{role, false, layer_.index}, true};
      values.data =
          hooked(site, site, {values.data, values.size() / attend.head_size, attend.head_size}).data;
      return values;
    };
    const DeviceMatrix out = make(input(0).rows, node_->width);
    kernels_.attend({input(0), cached(input(1), WeightRole::key), cached(input(2), WeightRole::value),
                     attend.head_size, attend.window, attend.scale, out.data});
    return out;
  }

  DeviceMatrix operator()(const op::Rotate& rope) {
    kernels_.rotate(input(0), rope.head_size,
                    worker_.send(rope.turns.get().data(), input(0).rows * rope.head_size));
    return input(0);
  }

  DeviceMatrix operator()(const op::Activate& activate) {
    kernels_.activate(input(0), activate.activation, node_->inputs.size() > 1 ? input(1).data : nullptr);
    return input(0);
  }

  DeviceMatrix operator()(const op::Add& /*add*/) {
    kernels_.move_rows({.from = input(1), .to = input(0), .rows = input(0).rows, .adds = true});
    return input(0);
  }

  DeviceMatrix operator()(const op::AddExperts& mixture) {
    std::vector<float> logits(input(2).size());
    worker_.queue().download(input(2).data, logits.data(), input(2).bytes());
    worker_.finish();
    const std::vector<ExpertLoad> loads = route_tokens(logits, input(2).columns, mixture);
    for (Count expert = 0; expert < loads.size(); ++expert) {
      if (!loads[expert].tokens.empty()) add_expert(expert, loads[expert], mixture.activation);
    }
    return input(0);
  }

 private:
  [[nodiscard]] DeviceMatrix input(std::size_t which) const { return values_[node_->inputs[which]]; }

  DeviceMatrix make(Count rows, Count columns) {
    if (out_) return *std::exchange(out_, std::nullopt);
    return {worker_.backend_array<float>(rows * columns), rows, columns};
  }

  DeviceMatrix hooked(const Site& site, const Site& same_as, DeviceMatrix values) {
    if (hook_) merges_.push_back(hook_(site, same_as, values, worker_));
    return values;
  }

  DeviceMatrix multiply(DeviceMatrix inputs, const WeightId& id, const WeightId& first_reader) {
    const DeviceMatrix weight = weights_.at(id)->matrix;
    const DeviceMatrix out = make(inputs.rows, weight.rows);
    const WorkerQueue::Scope scope(worker_);
    kernels_.multiply(hooked({id}, {first_reader}, inputs), weight, bias_in(weights_, id), out.data);
    if (hook_) worker_.finish();  // The hook's memory is about to be reused.
    return out;
  }

  void add_expert(Count expert, const ExpertLoad& load, math::Activation activation) {
    using enum WeightRole;
    const auto own = [&](WeightRole role) { return WeightId{role, false, layer_.index, expert}; };
    const WorkerQueue::Scope scope(worker_);
    const Count count = load.tokens.size();
    const std::uint32_t* tokens = worker_.send(load.tokens.data(), count);
    const DeviceMatrix inputs = make(count, input(1).columns);
    kernels_.move_rows({.from = input(1), .to = inputs, .rows = count, .from_rows = tokens});
    const DeviceMatrix hidden = multiply(inputs, own(expert_gate), own(expert_gate));
    kernels_.activate(hidden, activation, multiply(inputs, own(expert_up), own(expert_gate)).data);
    kernels_.move_rows({.from = multiply(hidden, own(expert_down), own(expert_down)),
                        .to = input(0),
                        .rows = count,
                        .adds = true,
                        .to_rows = tokens,
                        .factors = worker_.send(load.shares.data(), count)});
    worker_.finish();
  }

  const Layer& layer_;
  const LayerWeights& weights_;
  const Hook& hook_;
  WorkerQueue& worker_;
  ModelKernels& kernels_;
  const Node* node_ = nullptr;
  std::optional<DeviceMatrix> out_;  // where the one node that is run must write
  std::vector<DeviceMatrix> values_;
  std::map<ValueId, WeightId> readers_;  // the first matrix that reads each value
  std::vector<Execution::Merge> merges_;
};

}  // namespace

Execution::Merge run_layer(const Layer& layer, const LayerWeights& weights, DeviceMatrix state,
                           const Hook& hook, WorkerQueue& worker, const Execution& execution) {
  return LayerRun(layer, weights, hook, worker).run(state, execution);
}

void run_node(const Layer& layer, const Node& node, const LayerWeights& weights,
              std::span<const DeviceMatrix> inputs, DeviceMatrix out, WorkerQueue& worker) {
  const Hook none;
  LayerRun(layer, weights, none, worker).run_one(node, inputs, out);
}

}  // namespace quantscope
