// The error of each format on each tensor of a source.
#pragma once

#include "engine/analyses/model/candidate.h"
#include "engine/analyses/model/metrics_cache.h"
#include "engine/backends/execution.h"
#include "engine/checkpoints/selection.h"
#include "engine/core/notice.h"
#include "engine/devices/backend_choice.h"
#include "engine/formats/format.h"
#include "engine/quantize/error_metrics.h"
#include "engine/results/table.h"

namespace quantscope {

struct FormatResult {
  std::optional<ErrorMetrics> metrics;  // none where there is an obstacle
  Count bytes = 0;                      // then its source size
  std::string obstacle;
  bool joins_axes = false;
  bool is_stored = true;  // false where the other checkpoint has no such tensor, and so no size
  std::optional<WeightedError> weighted;
};

struct TensorResult {
  const TensorInfo* info = nullptr;
  SelectedTensor selected;
  std::vector<FormatResult> formats;
  std::string unweighted;  // why the importance does not apply

  [[nodiscard]] std::string status(std::size_t format) const;
  // Its SQNR, if totals count it.
  [[nodiscard]] std::optional<double> counted_sqnr_db(std::size_t format) const;
};

// Cheap to copy, and keeps its source alive.
struct ModelResult {
  std::shared_ptr<const TensorSource> source;
  std::vector<Candidate> candidates;
  std::vector<std::shared_ptr<const TensorResult>> tensors;  // those finished, in the catalog's order
  std::size_t selected_tensors = 0;
  Notices notes;
  std::string backend;
  Rules rules;
  SharedImportance importance;

  [[nodiscard]] bool is_comparison() const {
    return !candidates.empty() && candidates.front().other() != nullptr;
  }
  [[nodiscard]] bool is_complete() const { return tensors.size() == selected_tensors; }
};

struct ModelRequest {
  std::vector<Candidate> candidates;
  Rules rules;
  MetricsCache* cache = nullptr;
  SharedImportance importance;
  // Called after each tensor with the result so far, never from two threads at once.
  std::function<void(const ModelResult&)> on_tensor;
};

Work model_work(const Catalog& catalog, const ModelRequest& options);
ModelResult analyze_model(const std::shared_ptr<const TensorSource>& source, const ModelRequest& options,
                          Execution& execution);

// Whether its blocks divide the rows but not the last axis, which the peers need too.
bool joins_axes(const Format& format, const TensorView& view);
inline constexpr const char* kJoinsAxes = "only the whole row divides into blocks, not the last axis";

// A row for each tensor and format.
Table model_table(const ModelResult& result);

std::optional<double> bits_per_weight(Count bytes, Count elements);

}  // namespace quantscope
