// Totals over tensors. They come from merged sums, never from averaged decibels.
#pragma once

#include "engine/analyses/model/layer_map.h"
#include "engine/analyses/model/model_analysis.h"

namespace quantscope {

enum class Grouping : std::uint8_t { none, layer, role, expert };

// In that order; the first is empty.
const std::vector<std::string>& grouping_names();

struct Total {
  std::string group;
  std::size_t format = 0;
  bool counts_kept_as_stored = false;  // in a comparison, where the other file's size is a fact
  Count elements = 0;
  Count bytes = 0;
  Count to_quantize = 0;  // elements that are not kept
  Count covered = 0;      // those of them that the format holds
  double signal = 0;
  double noise = 0;
  std::optional<WeightedError> weighted;  // of the tensors that importance covers
  const TensorResult* worst = nullptr;    // null where nothing was quantized
  std::optional<double> worst_sqnr_db;

  void add(const TensorResult& tensor);
  [[nodiscard]] std::optional<double> sqnr_db() const;
  [[nodiscard]] std::optional<double> bits() const { return bits_per_weight(bytes, elements); }
};

// For each group in natural order, a total for each format. They point into `result`.
std::vector<Total> summarize(const ModelResult& result, Grouping grouping);

Table summary_table(const ModelResult& result, Grouping grouping);

// Of the tensors that are quantized.
LayerMap layer_map(const ModelResult& result);

}  // namespace quantscope
