#include "engine/calibration/importance.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "engine/core/text.h"

namespace quantscope {
namespace {

// Near the original, the KL divergence is half the Fisher-weighted squared error.
constexpr float kCostOfSensitivity = 0.5F;

// How weights along one axis map onto a view. There are `length` channels. Each is one row if `are_rows` is
// set, and otherwise `repeat` neighbouring columns.
struct Channels {
  Count length = 0;
  Count repeat = 1;
  bool are_rows = false;
};

Channels channels_of(const AxisWeights& weights, const TensorView& view) {
  const Shape& shape = view.info().shape;
  if (shape.size() < 2 || (!weights.axis && weights.values.size() == view.columns())) return {view.columns()};
  const int axis = weights.axis.value_or(view.axis() == 0 ? 1 : 0);
  if (axis >= std::ssize(shape)) return {};
  Channels channels{.length = shape[axis], .are_rows = axis == view.axis()};
  for (int later = axis + 1; later < std::ssize(shape); ++later)
    channels.repeat *= later == view.axis() ? 1 : shape[later];
  return channels;
}

void multiply_by(ValueWeights& product, const AxisWeights& weights, const TensorView& view) {
  if (weights.values.empty()) return;
  const Channels channels = channels_of(weights, view);
  std::vector<float>& target = channels.are_rows ? product.rows : product.columns;
  const Count repeat = channels.are_rows ? 1 : channels.repeat;
  for (Count i = 0; i < target.size(); ++i) target[i] *= weights.values[i / repeat % weights.values.size()];
}

const AxisWeights& input_of_cost(const TensorImportance& tensor) {
  return tensor.input_by_loss.values.empty() ? tensor.input : tensor.input_by_loss;
}

double mean_weight(const AxisWeights& weights) {
  const std::vector<float>& values = weights.values;
  return values.empty()
             ? 1
             : std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

}  // namespace

std::string Importance::obstacle(std::size_t tensor, const TensorView& view) const {
  const TensorImportance& own = tensors[tensor];
  if (own.input.values.empty()) return "importance does not cover it";
  for (const AxisWeights* weights : {&own.input, &own.input_by_loss, &own.output_sensitivity}) {
    const Count width = weights->values.size();
    const Count channels = channels_of(*weights, view).length;
    const bool is_one_for_all = width == 1 && weights == &own.output_sensitivity;
    if (width > 0 && width != channels && !is_one_for_all)
      return fmt::format("importance's width differs: it has {} channels, and the tensor {}", width,
                         channels);
  }
  return {};
}

std::optional<ViewWeights> Importance::weights(std::size_t tensor, const TensorView& view) const {
  if (!covers(tensor, view)) return std::nullopt;
  const std::vector<float> ones(view.columns(), 1);
  ViewWeights found{{std::vector<float>(view.rows(), 1), ones},
                    {std::vector<float>(view.rows(), has_sensitivity ? kCostOfSensitivity : 1), ones}};
  multiply_by(found.error, tensors[tensor].input, view);
  multiply_by(found.cost, input_of_cost(tensors[tensor]), view);
  multiply_by(found.cost, tensors[tensor].output_sensitivity, view);
  found.rows_feed_softmax =
      tensors[tensor].feeds_softmax && !channels_of(tensors[tensor].input, view).are_rows;
  return found;
}

double Importance::typical_cost(const std::vector<std::size_t>& among) const {
  std::vector<double> costs(among.size());
  std::ranges::transform(among, costs.begin(), [&](std::size_t i) {
    return mean_weight(input_of_cost(tensors[i])) * mean_weight(tensors[i].output_sensitivity);
  });
  if (costs.empty()) return 1;
  std::ranges::sort(costs);
  return costs[costs.size() / 2] * (has_sensitivity ? kCostOfSensitivity : 1);
}

std::string coverage_note(const Importance& importance, const TensorSource& source,
                          const std::vector<SelectedTensor>& tensors) {
  std::vector<std::string> uncovered;
  std::vector<std::string> unfitting;
  for (const SelectedTensor& tensor : tensors) {
    const TensorInfo& info = source.catalog().tensors[tensor.index];
    if (tensor.kept || !info.has_values() ||
        importance.obstacle(tensor.index, {source, tensor.index, tensor.axis}).empty())
      continue;
    (importance.tensors[tensor.index].input.values.empty() ? uncovered : unfitting).push_back(info.name);
  }
  std::string note = fmt::format(
      "Importance is from {}, read as {}.",
      importance.files.empty() ? "tensors in memory" : importance.files.back().filename().string(),
      importance.kind);
  if (!uncovered.empty()) note += fmt::format(" It does not cover {}.", some_of(uncovered));
  if (!unfitting.empty()) note += fmt::format(" Its width differs for {}.", some_of(unfitting));
  return note;
}

}  // namespace quantscope
