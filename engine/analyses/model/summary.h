// Adds up the results of tensors. Totals come from merged sums, never from averaged decibels.
#pragma once

#include "engine/analyses/model/layer_map.h"
#include "engine/analyses/model/model_analysis.h"

namespace quantscope {

enum class Grouping : std::uint8_t { none, layer, role, expert };

// Returns the names in the order of Grouping. That of `none` is empty.
const std::vector<std::string>& grouping_names();

// One candidate's totals over one group of tensors. `signal` and `noise` sum the squared values and errors.
struct Total {
  std::string group;
  std::size_t format = 0;
  bool counts_kept_as_stored = false;  // in a comparison, kept tensors count at the other file's size
  Count elements = 0;
  Count bytes = 0;
  Count to_quantize = 0;  // the elements of the tensors that are not kept
  Count covered = 0;      // how many of those the format holds
  double signal = 0;
  double noise = 0;
  std::optional<WeightedError> weighted;  // over the tensors that the importance covers
  const TensorResult* worst = nullptr;    // null where nothing was quantized
  std::optional<double> worst_sqnr_db;

  void add(const TensorResult& tensor);
  [[nodiscard]] std::optional<double> sqnr_db() const;
  [[nodiscard]] std::optional<double> bits() const { return bits_per_weight(bytes, elements); }
};

// Returns a total for each candidate in each group, with the groups in natural order. The totals point into
// `result`.
std::vector<Total> summarize(const ModelResult& result, Grouping grouping);

Table summary_table(const ModelResult& result, Grouping grouping);

// Returns the map of the quantized tensors. Its cells are indices into `result.tensors`.
LayerMap layer_map(const ModelResult& result);

}  // namespace quantscope
