#include "engine/model/run_layer.h"

#include <algorithm>
#include <cmath>

namespace quantscope {
namespace {

// The tokens that the router sends to one expert, with the share of that expert in each one's mixture.
struct ExpertLoad {
  std::vector<std::uint32_t> tokens;
  std::vector<float> shares;
};

std::vector<ExpertLoad> route_tokens(std::span<const float> logits, Count experts,
                                     const op::AddExperts& mixture) {
  std::vector<ExpertLoad> loads(experts);
  std::vector<std::pair<float, Count>> ranked(experts);
  const auto used = static_cast<std::ptrdiff_t>(mixture.used);
  for (Count token = 0; token < logits.size() / experts; ++token) {
    // The logits are negated, so that the first of two equal experts wins.
    for (Count i = 0; i < experts; ++i) ranked[i] = {-math::finite_or_zero(logits[token * experts + i]), i};
    std::partial_sort(ranked.begin(), ranked.begin() + used, ranked.end());
    const auto share_of = [&](Count rank) { return std::exp(ranked[0].first - ranked[rank].first); };
    float total = 0;
    for (Count rank = 0; rank < (mixture.renormalises ? mixture.used : experts); ++rank)
      total += share_of(rank);
    for (Count rank = 0; rank < mixture.used; ++rank) {
      loads[ranked[rank].second].tokens.push_back(static_cast<std::uint32_t>(token));
      loads[ranked[rank].second].shares.push_back(share_of(rank) / total);
    }
  }
  return loads;
}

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

  DeviceMatrix operator()(const op::Linear& linear) {
    const WeightId& first_reader = readers_.try_emplace(node_->inputs[0], linear.weight).first->second;
    return multiply(input(0), linear.weight, first_reader);
  }

  DeviceMatrix operator()(const op::Normalize& norm) {
    const DeviceMatrix weight = weights_.at(norm.weight)->matrix;
    const DeviceMatrix out = make(input(0).rows, node_->width);
    kernels_.normalize({input(0).data, out.size() / weight.rows, weight.rows},
                       {weight.data, bias_of(norm.weight), norm.epsilon, norm.centres}, out.data);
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
    return {worker_.backend_array<float>(rows * columns), rows, columns};
  }

  [[nodiscard]] const float* bias_of(WeightId weight) const {
    weight.is_bias = true;
    return weights_.contains(weight) ? weights_.at(weight)->matrix.data : nullptr;
  }

  DeviceMatrix hooked(const Site& site, const Site& same_as, DeviceMatrix values) {
    if (hook_) merges_.push_back(hook_(site, same_as, values, worker_));
    return values;
  }

  DeviceMatrix multiply(DeviceMatrix inputs, const WeightId& id, const WeightId& first_reader) {
    const DeviceMatrix weight = weights_.at(id)->matrix;
    const DeviceMatrix out = make(inputs.rows, weight.rows);
    const WorkerQueue::Scope scope(worker_);
    kernels_.multiply(hooked({id}, {first_reader}, inputs), weight, bias_of(id), out.data);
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
  std::vector<DeviceMatrix> values_;
  std::map<ValueId, WeightId> readers_;  // the first matrix that reads each value
  std::vector<Execution::Merge> merges_;
};

}  // namespace

Execution::Merge run_layer(const Layer& layer, const LayerWeights& weights, DeviceMatrix state,
                           const Hook& hook, WorkerQueue& worker, const Execution& execution) {
  return LayerRun(layer, weights, hook, worker).run(state, execution);
}

}  // namespace quantscope
