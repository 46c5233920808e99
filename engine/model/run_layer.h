// Passes one window of tokens through one layer.
#pragma once

#include "engine/backends/execution.h"
#include "engine/model/weight_reader.h"

namespace quantscope {

// A vector is a matrix of one column.
using LayerWeights = std::map<WeightId, std::shared_ptr<const DeviceArray>>;

// Returns null if the matrix has no bias.
inline const float* bias_in(const LayerWeights& weights, const WeightId& weight) {
  return weights.contains(weight.bias()) ? weights.at(weight.bias())->matrix.data : nullptr;
}

// A place in the model at which a hook is called: the input of a matrix, or the keys or values that a runtime
// would cache.
struct Site {
  WeightId weight;  // for a cache, with the role `key` or `value`
  bool is_cache = false;

  auto operator<=>(const Site&) const = default;
};

// Is called on any thread with one window's values, which it must not overwrite. It may point `values` at a
// replacement in the worker's memory. A row is a token, or for a cache one head of one token. `same_as` is
// the first site that gets the same values, which may be this one. The merges that it returns run in order.
using Hook = std::function<Execution::Merge(const Site& site, const Site& same_as, DeviceMatrix& values,
                                            WorkerQueue&)>;

// Replaces `state` with the layer's output, and waits for that. The hook may be empty.
Execution::Merge run_layer(const Layer& layer, const LayerWeights& weights, DeviceMatrix state,
                           const Hook& hook, WorkerQueue& worker, const Execution& execution);

// Runs one node that is no mixture of experts. If it overwrites its first input, that may be `out`.
void run_node(const Layer& layer, const Node& node, const LayerWeights& weights,
              std::span<const DeviceMatrix> inputs, DeviceMatrix out, WorkerQueue& worker);

}  // namespace quantscope
