#include "engine/calibration/converted_importance.h"

#include <algorithm>

#include "engine/model/conversion.h"

namespace quantscope {
namespace {

bool lies_along_rows(const AxisWeights& weights) {
  return weights.axis == 0 && weights.values.size() > 1;
}

// Returns false if the rows cannot be put in our order.
bool arrange_importance(AxisWeights& weights, WeightChange change, Count head_rows, Naming naming) {
  if (change == WeightChange::transposed && weights.axis.value_or(2) < 2) weights.axis = 1 - *weights.axis;
  if (change != WeightChange::paired_rows || !lies_along_rows(weights)) return true;
  if (head_rows == 0 || weights.values.size() % head_rows != 0) return false;
  const std::vector<float> theirs = weights.values;
  for (Count row = 0; row < theirs.size(); ++row)
    weights.values[row] = theirs[paired_row(row, head_rows, naming)];
  return true;
}

}  // namespace

TensorImportance importance_of_expert(const TensorImportance& stack, Count expert, Count width) {
  const std::vector<float>& all = stack.input.values;
  if (all.size() == width || all.size() % width != 0 || expert >= all.size() / width || stack.input.axis)
    return stack;
  return {{{all.data() + expert * width, all.data() + (expert + 1) * width}}};
}

// No converter changes a matrix's inputs, so an imatrix also fits a checkpoint of an unknown architecture
// that names its matrices as a known one does.
ConvertedImportance::ConvertedImportance(const ImportanceFile& file, const Catalog& model)
    : model_(model), architecture_(architecture_of(model)) {
  const Naming naming = model.is_gguf ? Naming::hugging_face : Naming::gguf;
  for (const Architecture& each : architectures()) {
    if (&each != architecture_ && (architecture_ != nullptr || model.is_gguf)) continue;
    for (const auto& [stored, entry] : file.entries) {
      constexpr std::string_view kInput = ".input";
      const std::string name =
          stored.substr(0, stored.size() - (stored.ends_with(kInput) ? kInput.size() : 0));
      for (const WeightId& weight : weights_named(each, naming, name))
        entries_[&each].emplace(weight, &entry);
    }
  }
  has_gguf_names_ =
      std::ranges::any_of(file.entries, [](const auto& entry) { return entry.first.starts_with("blk."); });
}

TensorImportance ConvertedImportance::find(const TensorInfo& tensor) const {
  for (const auto& [architecture, entries] : entries_) {
    if (TensorImportance found = find_by(*architecture, tensor); !found.input.values.empty()) return found;
  }
  return {};
}

TensorImportance ConvertedImportance::find_by(const Architecture& architecture,
                                              const TensorInfo& tensor) const {
  const std::vector<WeightId> weights = weights_named(architecture, naming_of(model_), tensor.name);
  if (weights.empty() || tensor.shape.empty()) return {};
  // Fused weights have one input, so the first one's entry serves.
  const WeightId& weight = weights.front();
  const auto& entries = entries_.at(&architecture);
  TensorImportance found;
  if (const auto own = entries.find(weight); own != entries.end()) {
    found = *own->second;
  } else if (const auto stack = entries.find({weight.role, weight.is_bias, weight.layer});
             stack != entries.end()) {
    found = importance_of_expert(*stack->second, weight.expert.value_or(0), tensor.shape.back());
  }
  const WeightChange change = change_of(architecture, weight);
  const Count head_rows =
      change == WeightChange::paired_rows ? rows_per_head(model_, weight.role, tensor.shape.front()) : 0;
  for (AxisWeights* each : {&found.input, &found.input_by_loss, &found.output_sensitivity}) {
    const bool needs_conversion =
        lies_along_rows(*each) || (each->axis && change == WeightChange::transposed);
    if (architecture_ == nullptr && needs_conversion) return {};
    if (!arrange_importance(*each, change, head_rows, naming_of(model_))) return {};
  }
  return found;
}

std::string ConvertedImportance::doubt() const {
  if (architecture_ != nullptr || has_gguf_names_ == has_gguf_names(model_)) return {};
  return ", and " + unknown_conversion(model_, {.is_gguf = !model_.is_gguf});
}

}  // namespace quantscope
