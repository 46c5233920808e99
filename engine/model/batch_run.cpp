#include "engine/model/batch_run.h"

#include <malloc.h>

#include <algorithm>
#include <bit>

namespace quantscope {

SharedMatrix BatchRun::make(Count rows, Count columns) {
  // Experts get ever other numbers of rows, so sizes are rounded up. Pages that are not touched cost nothing.
  const Count capacity = std::bit_ceil(rows) * columns;
  const auto [first, last] = pool_.equal_range(capacity);
  auto found = std::find_if(first, last, [](const auto& entry) { return entry.second.use_count() == 1; });
  if (found == last)
    found = pool_.emplace(capacity, std::make_shared<DeviceArray>(execution_.backend(), capacity, 1));
  found->second->matrix = {found->second->matrix.data, rows, columns};
  return found->second;
}

SharedMatrix BatchRun::zeros(Count rows, Count columns) {
  SharedMatrix made = make(rows, columns);
  for_rows(rows, [&](Range own, WorkerQueue&) {
    std::fill_n(made->matrix.slice(own).data, own.size() * columns, 0.0F);
  });
  return made;
}

void BatchRun::for_parts(Count rows, Count part, const RowWork& work) const {
  execution_.run_on_workers(math::divide_up(rows, part), [&](Count index, WorkerQueue& worker) {
    work({index * part, std::min((index + 1) * part, rows)}, worker);
    return Execution::Merge();
  });
}

SharedMatrix BatchRun::embed(const LanguageModel& variant, std::span<const Token> tokens) {
  std::optional<WeightReader> positions;
  if (variant.graph.has_position_embeddings)
    positions.emplace(variant, Recipe(), WeightId{WeightRole::positions}, execution_);
  SharedMatrix state = make(tokens.size(), variant.graph.width);
  embed_tokens(variant, {variant, {}, {WeightRole::embedding}, execution_}, positions ? &*positions : nullptr,
               tokens, state->matrix.data, execution_);
  return state;
}

LayerWeights BatchRun::load(const Layer& layer) {
  // The allocator would keep more of what the layers before have freed, the more layers there are.
  malloc_trim(0);
  LayerWeights weights;
  for (const WeightId& weight : layer.weights) {
    const WeightReader reader(model_, {}, weight, execution_);
    const SharedMatrix array = make(reader.rows(), reader.columns());
    reader.read({0, reader.rows()}, array->matrix.data, execution_);
    weights[weight] = array;
  }
  return weights;
}

void BatchRun::run(const Layer& layer, const LayerWeights& weights, std::vector<SharedMatrix>& values,
                   const std::function<bool(ValueId)>& keeps, const Visitor& visit) {
  const Count rows = values.front()->matrix.rows;
  for (std::size_t i = 0; i < layer.nodes.size(); ++i) {
    const Node& node = layer.nodes[i];
    const ValueId first = node.inputs.front();
    const auto is_spent = [&](ValueId value) {
      return layer.last_use(value) == i && (!keeps || !keeps(value));
    };
    if (const auto* linear = std::get_if<op::Linear>(&node.operation); linear != nullptr && visit) {
      const std::vector<WeightId> readers = layer.readers_of(first);
      if (readers.front() == linear->weight) visit({readers, values[first]->matrix});
    }
    SharedMatrix out = node.overwrites_input() && is_spent(first) ? values[first] : make(rows, node.width);
    if (std::holds_alternative<op::AddExperts>(node.operation)) {
      add_experts(layer, node, weights, values, out->matrix, visit);
    } else {
      const bool needs_positions = std::holds_alternative<op::Attend>(node.operation) ||
                                   std::holds_alternative<op::Rotate>(node.operation);
      for_parts(rows, needs_positions ? model_.context : rows_in_part(rows),
                [&](Range own, WorkerQueue& worker) {
                  std::vector<DeviceMatrix> inputs(node.inputs.size());
                  std::ranges::transform(node.inputs, inputs.begin(),
                                         [&](ValueId input) { return values[input]->matrix.slice(own); });
                  run_node(layer, node, weights, inputs, out->matrix.slice(own), worker);
                });
    }
    values.push_back(std::move(out));
    for (const ValueId input : node.inputs) {
      if (is_spent(input)) values[input].reset();
    }
  }
  execution_.advance(static_cast<Count>(layer.multiplications) * rows);
}

SharedMatrix BatchRun::gather(DeviceMatrix values, const ExpertLoad& load, const float* factors) {
  SharedMatrix rows = make(load.tokens.size(), values.columns);
  for_rows(load.tokens.size(), [&](Range own, WorkerQueue& worker) {
    worker.queue().model().move_rows({.from = values,
                                      .to = rows->matrix.slice(own),
                                      .rows = own.size(),
                                      .from_rows = &load.tokens[own.begin],
                                      .factors = factors != nullptr ? factors + own.begin : nullptr});
  });
  return rows;
}

void BatchRun::scatter(DeviceMatrix rows, const ExpertLoad& load, DeviceMatrix values,
                       const float* factors) const {
  for_rows(rows.rows, [&](Range own, WorkerQueue& worker) {
    worker.queue().model().move_rows({.from = rows.slice(own),
                                      .to = values,
                                      .rows = own.size(),
                                      .adds = true,
                                      .to_rows = &load.tokens[own.begin],
                                      .factors = factors != nullptr ? factors + own.begin : nullptr});
  });
}

SharedMatrix BatchRun::multiply(DeviceMatrix inputs, const WeightId& weight, const LayerWeights& weights) {
  const DeviceMatrix matrix = weights.at(weight)->matrix;
  SharedMatrix out = make(inputs.rows, matrix.rows);
  for_rows(inputs.rows, [&](Range own, WorkerQueue& worker) {
    worker.queue().model().multiply(inputs.slice(own), matrix, bias_in(weights, weight),
                                    out->matrix.slice(own).data);
  });
  return out;
}

ExpertValues BatchRun::run_expert(const WeightId& gate, const LayerWeights& weights, SharedMatrix inputs,
                                  math::Activation activation, const Visitor& visit) {
  const WeightId up{WeightRole::expert_up, false, gate.layer, gate.expert};
  const WeightId down{WeightRole::expert_down, false, gate.layer, gate.expert};
  ExpertValues values{std::move(inputs)};
  if (visit) visit({{gate, up}, values.inputs->matrix});
  values.gate = multiply(values.inputs->matrix, gate, weights);
  values.up = multiply(values.inputs->matrix, up, weights);
  values.hidden = make(values.up->matrix.rows, values.up->matrix.columns);
  for_rows(values.hidden->matrix.rows, [&](Range own, WorkerQueue& worker) {
    const DeviceMatrix hidden = values.hidden->matrix.slice(own);
    std::copy_n(values.gate->matrix.slice(own).data, hidden.size(), hidden.data);
    worker.queue().model().activate(hidden, activation, values.up->matrix.slice(own).data);
  });
  if (visit) visit({{down}, values.hidden->matrix});
  values.out = multiply(values.hidden->matrix, down, weights);
  return values;
}

void BatchRun::add_experts(const Layer& layer, const Node& node, const LayerWeights& weights,
                           const std::vector<SharedMatrix>& values, DeviceMatrix out, const Visitor& visit) {
  const auto& mixture = std::get<op::AddExperts>(node.operation);
  const auto input = [&](std::size_t which) { return values[node.inputs[which]]->matrix; };
  if (out.data != input(0).data) std::copy_n(input(0).data, out.size(), out.data);
  const std::vector<ExpertLoad> loads =
      route_tokens({input(2).data, input(2).size()}, input(2).columns, mixture);
  for (Count expert = 0; expert < loads.size(); ++expert) {
    const ExpertValues own = run_expert({WeightRole::expert_gate, false, layer.index, expert}, weights,
                                        gather(input(1), loads[expert]), mixture.activation, visit);
    scatter(own.out->matrix, loads[expert], out, loads[expert].shares.data());
  }
}

}  // namespace quantscope
