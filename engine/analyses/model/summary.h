// Adds up the results of tensors. Totals come from merged sums, never from averaged decibels.
#pragma once

#include "engine/analyses/model/layer_map.h"
#include "engine/analyses/model/model_analysis.h"
#include "engine/checkpoints/coverage.h"

namespace quantscope {

enum class Grouping : std::uint8_t { none, layer, role, expert };

// Returns the names in the order of Grouping. That of `none` is empty.
const std::vector<std::string>& grouping_names();

// One candidate's totals over one group of tensors. `signal` and `noise` sum the squared values and errors.
struct Total {
  std::string group;
  std::size_t format = 0;
  bool is_comparison = false;  // if so, kept tensors count at the other file's size
  Coverage coverage;
  Count elements = 0;  // of the weights whose size under this candidate is known
  Count bytes = 0;
  Count measured =
      0;  // the elements of the tensors that the sums rest on, which leaves out those that are kept
  Count measured_bytes = 0;
  double signal = 0;
  double noise = 0;
  std::optional<WeightedError> weighted;  // over the tensors that the importance covers
  const TensorResult* worst = nullptr;    // the one with the lowest SQNR; null where nothing was quantized
  std::optional<double> worst_sqnr_db;
  const TensorResult* costliest = nullptr;  // null without importance
  double highest_cost = 0;

  void add(const TensorResult& tensor);
  [[nodiscard]] std::optional<double> sqnr_db() const;
  // A comparison's figures are all of the weights that were compared. A format's size is that of every
  // weight, so it is unknown if many are unread.
  [[nodiscard]] Count counted_elements() const { return is_comparison ? elements : coverage.weights(); }
  [[nodiscard]] bool has_size() const { return !coverage.is_partial() || elements == counted_elements(); }
  [[nodiscard]] std::optional<double> bits() const {
    return has_size() ? bits_per_weight(bytes, elements) : std::nullopt;
  }
  [[nodiscard]] std::optional<double> measured_bits() const {
    return bits_per_weight(measured_bytes, measured);
  }
  // Returns the tensor that is hit hardest, which is judged by cost if there is importance.
  [[nodiscard]] const TensorResult* hit_hardest() const { return costliest != nullptr ? costliest : worst; }
};

// Returns a total for each candidate in each group, with the groups in natural order. The totals point into
// `result`.
std::vector<Total> summarize(const ModelResult& result, Grouping grouping);

Table summary_table(const ModelResult& result, Grouping grouping);

// Returns the map of the quantized tensors. Its cells are indices into `result.tensors`.
LayerMap layer_map(const ModelResult& result);

}  // namespace quantscope
