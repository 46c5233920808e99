// Importance says how much each channel of a model's tensors matters. It weights the errors that are
// measured.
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

// One weight for each index along one axis of a tensor.
struct AxisWeights {
  std::vector<float> values;  // empty if the file gives none
  std::optional<int> axis;    // if this is empty, the tensor's input axis
};

struct TensorImportance {
  AxisWeights input;               // the mean square of each input channel
  AxisWeights input_by_loss;       // if present, replaces `input` in costs
  AxisWeights output_sensitivity;  // the mean square of the loss's gradient at each output channel
  bool feeds_softmax = false;      // whether the outputs are logits
};

// An importance file, matched to the tensors of one source.
struct Importance {
  std::string spec;                       // opens the file again from any working directory
  std::string kind;                       // for the user, such as "an imatrix"
  std::vector<TensorImportance> tensors;  // in the catalog's order
  std::vector<std::filesystem::path> files;
  bool has_sensitivity = false;

  // Returns the reason why this view of a tensor cannot be weighted, or an empty string if it can.
  [[nodiscard]] std::string obstacle(std::size_t tensor, const TensorView& view) const;
  [[nodiscard]] bool covers(std::size_t tensor, const TensorView& view) const {
    return obstacle(tensor, view).empty();
  }
  // Returns nothing if the view is not covered.
  [[nodiscard]] std::optional<ViewWeights> weights(std::size_t tensor, const TensorView& view) const;
  // Returns the median, over these tensors, of the mean cost of a unit of squared error. They must be
  // covered.
  [[nodiscard]] double typical_cost(const std::vector<std::size_t>& among) const;
};

// Null if the user has given no importance.
using SharedImportance = std::shared_ptr<const Importance>;

// Returns a note that says where the importance is from, and which of the tensors to be quantized it misses.
std::string coverage_note(const Importance& importance, const TensorSource& source,
                          const std::vector<SelectedTensor>& tensors);

}  // namespace quantscope
