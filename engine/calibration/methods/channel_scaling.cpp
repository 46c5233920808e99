#include "engine/calibration/methods/channel_scaling.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/calibration/methods/row_sample.h"

namespace quantscope {
namespace {

// What can take the inverse of a value's scales: a norm's weight, or some rows of a matrix.
struct ScaleSource {
  WeightId weight;
  bool is_norm = false;
  Count first_row = 0;
  std::vector<Count> channels;  // for each column of the value, counted from `first_row`
};

std::vector<Count> each_its_own(Count width) {
  std::vector<Count> channels(width);
  std::iota(channels.begin(), channels.end(), 0);
  return channels;
}

// Scales pass through a gate's product and through attention, but not through an activation function.
std::optional<ScaleSource> scale_source(const Layer& layer, ValueId value) {
  const Node& node = layer.source_of(value);
  const Node& user = layer.nodes[layer.last_use(value)];
  if (const auto* norm = std::get_if<op::Normalize>(&node.operation)) {
    if (std::holds_alternative<op::AddExperts>(user.operation)) return std::nullopt;
    return ScaleSource{norm->weight, true, 0, each_its_own(node.width)};
  }
  const auto* attend = std::get_if<op::Attend>(&node.operation);
  if (node.inputs.size() < 2 || (attend == nullptr && !std::holds_alternative<op::Activate>(node.operation)))
    return std::nullopt;
  const Node* before = &layer.source_of(node.inputs.back());
  ScaleSource source{.channels = each_its_own(node.width)};
  for (Count& channel : source.channels) {
    // Neighbouring query heads share one head of values.
    if (attend != nullptr)
      channel = channel / attend->head_size / (node.width / before->width) * attend->head_size +
                channel % attend->head_size;
  }
  if (const auto* columns = std::get_if<op::Columns>(&before->operation)) {
    source.first_row = columns->first;
    before = &layer.source_of(before->inputs[0]);
  }
  source.weight = std::get<op::Linear>(before->operation).weight;
  return source;
}

class ChannelScaling {
 public:
  ChannelScaling(const BatchRun& batch, const LayerWeights& weights, LayerInputs& inputs,
                 const std::function<const Format*(const WeightId&)>& format_of)
      : model_(batch.model()),
        execution_(batch.execution()),
        weights_(weights),
        inputs_(inputs),
        format_of_(format_of) {}

  void scale(const std::vector<WeightId>& readers, const ScaleSource& source) {
    const auto may_change = [&](const WeightId& weight) {
      return format_of_(weight) != nullptr && !format_of_(weight)->fixed_absmax;
    };
    if (!std::ranges::all_of(readers, may_change) || (!source.is_norm && !may_change(source.weight))) return;
    std::vector<float> scales = search(readers, source);
    fold(source, scales);
    for (const WeightId& reader : readers) {
      const DeviceMatrix matrix = weights_.at(reader)->matrix;
      const std::vector<float> own = by_column(scales, source);
      for (float* row = matrix.data; row != matrix.data + matrix.size(); row += matrix.columns)
        std::transform(own.begin(), own.end(), row, row, std::multiplies());
      inputs_[reader] = scaled(inputs_[reader], own);
    }
  }

  std::set<WeightId> changed;

 private:
  static std::vector<float> by_column(const std::vector<float>& scales, const ScaleSource& source) {
    std::vector<float> own(source.channels.size());
    std::ranges::transform(source.channels, own.begin(), [&](Count channel) { return scales[channel]; });
    return own;
  }

  static Hessian scaled(Hessian inputs, const std::vector<float>& scales) {
    for (Count i = 0; i < scales.size(); ++i) inputs.diagonal[i] /= scales[i] * scales[i];
    return inputs;
  }

  // If errors were even noise, scales of (H / mean square weight) ^ (1/4) would be best. Blocks and their
  // outliers make that inexact, so several powers are tried on a sample of rows.
  std::vector<float> search(const std::vector<WeightId>& readers, const ScaleSource& source) {
    const Hessian& inputs = inputs_.at(readers.front());
    const Count channels = std::ranges::max(source.channels) + 1;
    Hessian of_inputs{.diagonal = std::vector<float>(channels)};
    Hessian of_weights = of_inputs;
    std::vector<SampledRows> samples;
    for (const WeightId& reader : readers) {
      const DeviceMatrix matrix = weights_.at(reader)->matrix;
      const MemorySource rows(matrix.data, matrix.bytes(), DType::f32, {matrix.rows, matrix.columns});
      samples.emplace_back(TensorView(rows, 0), std::span<const float>(), execution_);
      const Hessian squares = diagonal_hessian(matrix, execution_);
      for (Count i = 0; i < matrix.columns; ++i) {
        of_weights.diagonal[source.channels[i]] += squares.diagonal[i] * static_cast<float>(matrix.rows);
        of_inputs.diagonal[source.channels[i]] += inputs.diagonal[i];
      }
    }
    std::vector<float> logarithms(channels);
    std::ranges::transform(of_inputs.damped_diagonal(0.02F), of_weights.damped_diagonal(0.02F),
                           logarithms.begin(),
                           [](float input, float weight) { return std::log(input) - std::log(weight); });
    const float mean =
        std::accumulate(logarithms.begin(), logarithms.end(), 0.0F) / static_cast<float>(channels);

    std::vector<float> best(channels, 1);
    double least = INFINITY;
    execution_.run_in_order(7, [&](Count trial) -> Execution::Merge {
      constexpr float kLargestScale = 32;  // This keeps inputs within the range of half precision.
      std::vector<float> scales(channels);
      for (Count i = 0; i < channels; ++i)
        scales[i] = std::clamp(std::exp(0.05F * static_cast<float>(trial) * (logarithms[i] - mean)),
                               1 / kLargestScale, kLargestScale);
      const std::vector<float> own = by_column(scales, source);
      CalibratedEncoder encoder(scaled(inputs, own));
      double cost = 0;
      for (std::size_t i = 0; i < readers.size(); ++i)
        cost += samples[i].errors_under(*format_of_(readers[i]), &encoder, inputs, own, execution_).cost;
      return [&, cost, scales = std::move(scales)] {
        if (cost < least) std::tie(least, best) = std::tie(cost, scales);
      };
    });
    return best;
  }

  // Divides a value of a vector, and rounds it as its tensor will be stored.
  void divide_value(const WeightId& vector, Count index, float divisor) {
    float& value = weights_.at(vector)->matrix.data[index];
    const float added = model_.places.at(vector).lacks_one(model_.catalog()) ? 1 : 0;
    value = added + visit_dtype(model_.tensor_of(vector).dtype, [&]<class T>(T) {
              return math::to_float(math::from_float<T>(value / divisor - added));
            });
    changed.insert(vector);
  }

  // Adjusts the scales to those that a norm can store exactly.
  void fold(const ScaleSource& source, std::vector<float>& scales) {
    const DeviceMatrix matrix = weights_.at(source.weight)->matrix;
    for (Count channel = 0; channel < scales.size(); ++channel) {
      const Count row = source.first_row + channel;
      float* values = matrix.data + row * matrix.columns;
      if (const float before = *values; source.is_norm) {
        divide_value(source.weight, row, scales[channel]);
        if (*values == 0) *values = before;
        if (before != 0) scales[channel] = before / *values;
      } else {
        std::for_each_n(values, matrix.columns, [&](float& value) { value /= scales[channel]; });
      }
      if (weights_.contains(source.weight.bias())) divide_value(source.weight.bias(), row, scales[channel]);
    }
  }

  const LanguageModel& model_;
  Execution& execution_;
  const LayerWeights& weights_;
  LayerInputs& inputs_;
  const std::function<const Format*(const WeightId&)>& format_of_;
};

}  // namespace

std::set<WeightId> scale_channels(const BatchRun& batch, const Layer& layer, const LayerWeights& weights,
                                  LayerInputs& inputs,
                                  const std::function<const Format*(const WeightId&)>& format_of) {
  ChannelScaling scaling(batch, weights, inputs, format_of);
  for (ValueId value = 1; value < layer.nodes.size(); ++value) {
    const std::vector<WeightId> readers = layer.readers_of(value);
    if (const auto source = readers.empty() ? std::nullopt : scale_source(layer, value))
      scaling.scale(readers, *source);
  }
  return std::move(scaling.changed);
}

}  // namespace quantscope
