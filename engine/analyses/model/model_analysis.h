// Measures the error of each format, or of another checkpoint, on each tensor of a source.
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

// The error and the size of one tensor under one candidate.
struct FormatResult {
  std::optional<ErrorMetrics> metrics;  // empty if there is an obstacle
  Count bytes = 0;                      // the stored size, or the source size if a format cannot hold it
  std::string obstacle;                 // why it cannot be measured, or empty
  bool joins_axes = false;
  bool is_stored = true;  // false if the other checkpoint has no such tensor, so that it has no size
  std::optional<WeightedError> weighted;
};

// One tensor's results, with an element of `formats` for each candidate.
struct TensorResult {
  const TensorInfo* info = nullptr;
  SelectedTensor selected;
  std::vector<FormatResult> formats;
  std::string unweighted;  // why the importance does not apply

  [[nodiscard]] std::string status(std::size_t format) const;
  // Returns the SQNR, or nothing if the tensor is kept or was not measured.
  [[nodiscard]] std::optional<double> counted_sqnr_db(std::size_t format) const;
};

// The results of the selected tensors. It is cheap to copy, and keeps its source alive.
struct ModelResult {
  std::shared_ptr<const TensorSource> source;
  std::vector<Candidate> candidates;
  std::vector<std::shared_ptr<const TensorResult>> tensors;  // those finished so far, in catalog order
  std::size_t selected_tensors = 0;
  Notices notes;
  std::string backend;
  Rules rules;
  SharedImportance importance;

  [[nodiscard]] bool is_comparison() const {
    return !candidates.empty() && candidates.front().other() != nullptr;
  }
  [[nodiscard]] std::string backend_of(std::size_t candidate) const;
  [[nodiscard]] bool is_complete() const { return tensors.size() == selected_tensors; }
};

// The candidates are either formats or one other checkpoint. `cache` and `importance` may be null.
struct ModelRequest {
  std::vector<Candidate> candidates;
  Rules rules;
  MetricsCache* cache = nullptr;
  SharedImportance importance;
  // Called after each tensor with the result so far, never from two threads at once.
  std::function<void(const ModelResult&)> on_tensor;
};

// Describes the work, so that a backend can be chosen for it.
Work model_work(const Catalog& catalog, const ModelRequest& options);
ModelResult analyze_model(const std::shared_ptr<const TensorSource>& source, const ModelRequest& options,
                          Execution& execution);

// For a format that holds the view's rows, returns true if its blocks do not divide the last axis alone.
// Other libraries need them to.
bool joins_axes(const Format& format, const TensorView& view);
inline constexpr const char* kJoinsAxes = "only the whole row divides into blocks, not the last axis";

// Returns a row for each tensor and candidate.
Table model_table(const ModelResult& result);

std::optional<double> bits_per_weight(Count bytes, Count elements);

}  // namespace quantscope
