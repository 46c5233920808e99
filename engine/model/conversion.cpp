#include "engine/model/conversion.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/core/text.h"
#include "engine/model/hyperparameters.h"

namespace quantscope {
namespace {

const Catalog& side_with_hyperparameters(const Catalog& a, const Catalog& b) {
  const Catalog& checkpoint = a.is_gguf ? b : a;
  return architecture_of(checkpoint) != nullptr ? checkpoint : a.is_gguf ? a : b;
}

Shape without_unit_axes(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

}  // namespace

bool has_gguf_names(const Catalog& catalog) {
  return std::ranges::any_of(catalog.tensors,
                             [](const TensorInfo& info) { return info.name.starts_with("blk."); });
}

const Architecture* converted_architecture(const Catalog& a, const Catalog& b) {
  if (architecture_name(a).empty()) return architecture_of(b);
  if (architecture_name(b).empty()) return architecture_of(a);
  const Architecture* of_checkpoint = architecture_of(a.is_gguf ? b : a);
  const bool agree =
      of_checkpoint != nullptr && of_checkpoint->gguf_name == architecture_name(a.is_gguf ? a : b);
  return agree ? of_checkpoint : nullptr;
}

std::string unknown_conversion(const Catalog& a, const Catalog& b) {
  const std::string model_type = architecture_name(a.is_gguf ? b : a);
  const std::string gguf = architecture_name(a.is_gguf ? a : b);
  if (model_type.empty() && gguf.empty())
    return "no config.json or GGUF header names the architecture, so the conversion to GGUF is not known";
  std::vector<std::string> known;
  for (const Architecture& each : architectures())
    known.insert(known.end(), each.model_types.begin(), each.model_types.end());
  return fmt::format("the conversion{} to GGUF{} is not known; only those of {} are",
                     model_type.empty() ? "" : fmt::format(" of the model type '{}'", model_type),
                     gguf.empty() ? "" : fmt::format("'s architecture '{}'", gguf), join_as_prose(known));
}

Conversion::Conversion(const Architecture& architecture, const Catalog& ours, const Catalog& theirs)
    : architecture_(architecture),
      ours_(ours),
      theirs_(theirs),
      places_(find_weight_places(architecture, theirs, side_with_hyperparameters(ours, theirs))) {}

std::optional<std::size_t> Conversion::their_tensor(const WeightId& weight) const {
  const auto found = places_.find(weight);
  return found != places_.end() ? std::optional(found->second.tensor) : std::nullopt;
}

Counterpart Conversion::counterpart(const TensorInfo& ours) const {
  Counterpart found;
  const std::vector<WeightId> weights = weights_named(architecture_, naming_of(ours_), ours.name);
  for (WeightId weight : weights) {
    // llama.cpp ties any model that has no output layer. A config says whether its model is tied.
    const bool may_be_tied = theirs_.is_gguf || theirs_.ties_embeddings || !theirs_.is_folder;
    found.is_tied = weight.role == WeightRole::output && may_be_tied && !places_.contains(weight);
    if (found.is_tied) weight.role = WeightRole::embedding;
    const auto place = places_.find(weight);
    if (place == places_.end()) return {};
    Shape shape = theirs_.tensors[place->second.tensor].shape;
    shape[0] = place->second.rows.size();
    if (!found.parts.empty()) {
      if (!std::equal(shape.begin() + 1, shape.end(), found.shape.begin() + 1, found.shape.end())) return {};
      shape[0] += found.shape[0];
    }
    found.shape = std::move(shape);
    found.parts.push_back(place->second);
  }
  if (found.parts.empty()) return {};
  const WeightRole role = weights.front().role;
  if (found.parts.front().change == WeightChange::transposed) std::ranges::reverse(found.shape);
  // A matrix of one row may have become a vector.
  if (role == WeightRole::shared_router && without_unit_axes(found.shape) == Shape{ours.elements} &&
      without_unit_axes(ours.shape) == Shape{ours.elements})
    found.shape = ours.shape;
  if (architecture_.drops_padding && (role == WeightRole::embedding || role == WeightRole::output))
    allow_for_padding(found, ours);
  return found;
}

void Conversion::allow_for_padding(Counterpart& found, const TensorInfo& ours) const {
  if (ours.shape.size() != 2 || found.shape.size() != 2 || ours.shape[1] != found.shape[1]) return;
  const Count padded = ours_.is_gguf ? found.shape[0] : ours.shape[0];
  const Count cut = ours_.is_gguf ? ours.shape[0] : found.shape[0];
  if (padded <= cut || padded - cut > kMostPaddingRows) return;
  found.parts.front().rows.end = cut;
  found.padding_rows = ours.shape[0] - cut;
  found.shape = ours.shape;
}

}  // namespace quantscope
