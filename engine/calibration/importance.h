// How much each channel of a model's tensors matters. It weights errors, and changes no code.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/checkpoints/selection.h"
#include "engine/core/tensor_view.h"
#include "engine/quantize/value_weights.h"

namespace quantscope {

struct AxisWeights {
  std::vector<float> values;  // none where the file has none
  std::optional<int> axis;    // of the tensor; without one, whichever is its input axis
};

struct TensorImportance {
  AxisWeights input;               // the mean square of each input channel
  AxisWeights input_by_loss;       // takes its place in costs
  AxisWeights output_sensitivity;  // the mean square of the loss's gradient at each output channel
  bool feeds_softmax = false;
};

// Of one source.
struct Importance {
  std::string spec;                       // opens it again, from any folder
  std::string kind;                       // as users know it
  std::vector<TensorImportance> tensors;  // in the catalog's order
  std::vector<std::filesystem::path> files;
  bool has_sensitivity = false;

  // Why it does not weight the view of this tensor, or nothing.
  [[nodiscard]] std::string obstacle(std::size_t tensor, const TensorView& view) const;
  [[nodiscard]] bool covers(std::size_t tensor, const TensorView& view) const {
    return obstacle(tensor, view).empty();
  }
  // None where there is an obstacle.
  [[nodiscard]] std::optional<ViewWeights> weights(std::size_t tensor, const TensorView& view) const;
  // The cost of a unit of squared error in the median of these tensors, which it covers.
  [[nodiscard]] double typical_cost(const std::vector<std::size_t>& among) const;
};

// Null where there is none.
using SharedImportance = std::shared_ptr<const Importance>;

// Says which of the tensors to be quantized the importance leaves out.
std::string coverage_note(const Importance& importance, const TensorSource& source,
                          const std::vector<SelectedTensor>& tensors);

}  // namespace quantscope
