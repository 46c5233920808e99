// Takes a batch of windows through a layer one node at a time, on the processor. Calibration and the backward
// pass need each value for all tokens at once, which run_layer() never holds.
#pragma once

#include "engine/model/routing.h"
#include "engine/model/run_layer.h"

namespace quantscope {

// Its memory is reused once nothing refers to it.
using SharedMatrix = std::shared_ptr<DeviceArray>;

// The input of some matrices, which are about to be applied. A visitor may change their weights.
struct MatrixInput {
  std::vector<WeightId> readers;
  DeviceMatrix values;  // It has no rows for an expert that no token has reached.
};

// What one expert computes for its tokens.
struct ExpertValues {
  SharedMatrix inputs, gate, up, hidden, out;
};

class BatchRun {
 public:
  using Visitor = std::function<void(const MatrixInput&)>;
  using RowWork = std::function<void(Range rows, WorkerQueue&)>;

  // Both must outlive this object, and the backend must share the host's memory.
  BatchRun(const LanguageModel& model, Execution& execution) : model_(model), execution_(execution) {}

  [[nodiscard]] const LanguageModel& model() const { return model_; }
  [[nodiscard]] Execution& execution() const { return execution_; }

  // The first leaves the values unset.
  SharedMatrix make(Count rows, Count columns);
  SharedMatrix zeros(Count rows, Count columns);
  // These call `work` in parallel, on each window's rows or on parts of rows_in_part() rows.
  void for_windows(Count rows, const RowWork& work) const { for_parts(rows, model_.context, work); }
  void for_rows(Count rows, const RowWork& work) const { for_parts(rows, rows_in_part(rows), work); }
  static Count rows_in_part(Count rows) { return rows >= 4096 ? 512 : 256; }

  // Uses the embeddings of `variant`, which has this model's graph.
  SharedMatrix embed(const LanguageModel& variant, std::span<const Token> tokens);
  // Reads the weights of a layer.
  LayerWeights load(const Layer& layer);

  // Fills `values`, which holds only the layer's input at first. A value is dropped after its last use,
  // unless `keeps` wants it. Either function may be empty. It counts its progress in multiplications.
  void run(const Layer& layer, const LayerWeights& weights, std::vector<SharedMatrix>& values,
           const std::function<bool(ValueId)>& keeps = {}, const Visitor& visit = {});

  // Returns the rows of `values` that a load lists, each times its factor if there are any.
  SharedMatrix gather(DeviceMatrix values, const ExpertLoad& load, const float* factors = nullptr);
  // The reverse, which adds to the rows.
  void scatter(DeviceMatrix rows, const ExpertLoad& load, DeviceMatrix values,
               const float* factors = nullptr) const;
  // `gate` names the expert's first matrix.
  ExpertValues run_expert(const WeightId& gate, const LayerWeights& weights, SharedMatrix inputs,
                          math::Activation activation, const Visitor& visit = {});

 private:
  void for_parts(Count rows, Count part, const RowWork& work) const;
  SharedMatrix multiply(DeviceMatrix inputs, const WeightId& weight, const LayerWeights& weights);
  void add_experts(const Layer& layer, const Node& node, const LayerWeights& weights,
                   const std::vector<SharedMatrix>& values, DeviceMatrix out, const Visitor& visit);

  const LanguageModel& model_;
  Execution& execution_;
  std::multimap<Count, SharedMatrix> pool_;  // by capacity
};

}  // namespace quantscope
