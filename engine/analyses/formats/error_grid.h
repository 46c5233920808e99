// Measures the squared error of many formats on many tensors, in little memory. Surveys and plans are made
// from this grid.
#pragma once

#include "engine/analyses/model/model_analysis.h"
#include "engine/core/notice.h"

namespace quantscope {

// The error of one format on one tensor. Sums from a sample are scaled up to the whole tensor.
struct GridCell {
  // A cell is `open` until it is measured, and `unheld` if the format cannot hold the tensor.
  enum class State : std::uint8_t { open, sampled, measured, unheld };

  State state = State::open;
  bool has_nonfinite = false;
  bool has_dead_rows = false;  // whether a row that is not all zeros is restored as zeros
  double signal = 0;           // the sum of the squared values
  double noise = 0;            // the sum of the squared errors
  std::optional<WeightedError> weighted;
};

// A cell for each selected tensor and each format. Its methods take indices into `tensors` and `formats`.
struct ErrorGrid {
  std::shared_ptr<const TensorSource> source;
  std::vector<Format> formats;
  std::vector<SelectedTensor> tensors;
  std::vector<GridCell> cells;  // a row for each tensor; the cells of kept tensors are never measured
  Notices notes;
  std::string backend;
  SharedImportance importance;
  // If this is not empty, the costs are predicted KL divergences, and it says what they rest on.
  std::string calibration;
  Notices warnings;

  [[nodiscard]] const TensorInfo& info(std::size_t tensor) const {
    return source->catalog().tensors[tensors[tensor].index];
  }
  [[nodiscard]] TensorView view(std::size_t tensor) const {
    return {*source, tensors[tensor].index, tensors[tensor].axis};
  }
  [[nodiscard]] bool is_quantized(std::size_t tensor) const {
    return !tensors[tensor].kept && info(tensor).has_values();
  }
  [[nodiscard]] const GridCell& at(std::size_t tensor, std::size_t format) const {
    return cells[tensor * formats.size() + format];
  }
  // Returns why a tensor that is not kept cannot be read, or an empty string. The second form also gives the
  // reason why the format cannot hold it.
  [[nodiscard]] std::string obstacle(std::size_t tensor) const;
  [[nodiscard]] std::string obstacle(std::size_t tensor, std::size_t format) const;
  // Returns the number of values in the tensors that are quantized.
  [[nodiscard]] Count quantized_values() const;
  // Returns whether no cell of a quantized tensor is still open. A figure from a sample counts.
  [[nodiscard]] bool has_every_figure() const;
};

// Says what to measure. `cache` and `importance` may be null.
struct GridRequest {
  std::vector<Format> formats;
  Rules rules;
  std::optional<std::size_t> tensor;  // a catalog index; if set, only this tensor is measured
  MetricsCache* cache = nullptr;
  SharedImportance importance;
  // If this is set, the grid is measured in stages, and it receives the partial grids. A large source is
  // sampled first, and formats that search for their scales come after the others.
  std::function<void(const ErrorGrid&)> on_stage;
};

// Describes the work, so that a backend can be chosen for it.
Work grid_work(const Catalog& catalog, const GridRequest& options);
// Returns a grid whose cells say only which formats cannot hold which tensors. It reads no values.
ErrorGrid unmeasured_grid(const std::shared_ptr<const TensorSource>& source, const GridRequest& options);
ErrorGrid measure_grid(const std::shared_ptr<const TensorSource>& source, const GridRequest& options,
                       Execution& execution);

}  // namespace quantscope
