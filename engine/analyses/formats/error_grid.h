// The squared error of many formats on many tensors, in little memory. Surveys and plans are made from it.
#pragma once

#include "engine/analyses/model/model_analysis.h"
#include "engine/core/notice.h"

namespace quantscope {

struct GridCell {
  enum class State : std::uint8_t { open, sampled, measured, unheld };

  State state = State::open;
  bool has_nonfinite = false;
  double signal = 0;  // of a sample, scaled up to the whole tensor
  double noise = 0;
  std::optional<WeightedError> weighted;
};

struct ErrorGrid {
  std::shared_ptr<const TensorSource> source;
  std::vector<Format> formats;
  std::vector<SelectedTensor> tensors;
  std::vector<GridCell> cells;  // a row for each tensor; those of kept tensors stay open
  Notices notes;
  std::string backend;
  SharedImportance importance;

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
  // The number of values in the tensors that formats are tried on.
  [[nodiscard]] Count quantized_values() const;
  // Whether every such tensor has a figure for every format, if only that of a sample.
  [[nodiscard]] bool has_every_figure() const;
};

struct GridRequest {
  std::vector<Format> formats;
  Rules rules;
  std::optional<std::size_t> tensor;  // in the place of all that the rules select
  MetricsCache* cache = nullptr;
  SharedImportance importance;
  // With this, samples come before the whole tensors, and the formats that search come after the others.
  std::function<void(const ErrorGrid&)> on_stage;
};

Work grid_work(const Catalog& catalog, const GridRequest& options);
// It knows only which format holds which tensor.
ErrorGrid unmeasured_grid(const std::shared_ptr<const TensorSource>& source, const GridRequest& options);
ErrorGrid measure_grid(const std::shared_ptr<const TensorSource>& source, const GridRequest& options,
                       Execution& execution);

}  // namespace quantscope
