#include "engine/calibration/calibrate_model.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/calibration/fisher_pass.h"
#include "engine/calibration/methods/calibrated_encoder.h"
#include "engine/calibration/methods/channel_scaling.h"
#include "engine/calibration/methods/drift.h"
#include "engine/core/error.h"
#include "engine/core/text.h"
#include "engine/model/run_model.h"

namespace quantscope {
namespace {

// An embedding has no input. What its errors cost is found by a backward pass over this many windows.
constexpr Count kEmbeddingWindows = 2;

class ModelCalibration {
 public:
  ModelCalibration(const LanguageModel& model, const Recipe& recipe, Method method,
                   std::span<const Token> tokens, Execution& execution)
      : model_(model),
        recipe_(recipe),
        method_(method),
        tokens_(tokens),
        execution_(execution),
        batch_(model, execution),
        made_(std::make_shared<CalibratedSource>(model.source)) {}

  CalibratedModel run() {
    using enum WeightRole;
    const std::vector<float> at_embedding = embedding_sensitivity();
    if (!model_.ties_embeddings()) encode_whole({embedding}, {tokens_.size(), at_embedding});
    if (model_.graph.has_position_embeddings) encode_whole({positions}, {tokens_.size(), at_embedding});
    original_ = batch_.embed(model_, tokens_);
    if (method_ == Method::gptq) {
      LanguageModel so_far = model_;
      so_far.source = made_;
      quantized_ = batch_.embed(so_far, tokens_);
    }
    for (const Layer& layer : model_.graph.layers)
      method_ == Method::gptq ? pass_errors_on(layer, batch_.load(layer)) : weigh(layer, batch_.load(layer));

    std::vector<SharedMatrix> last = {method_ == Method::gptq ? quantized_ : original_};
    batch_.run(model_.graph.final_norm, batch_.load(model_.graph.final_norm), last);
    Hessian inputs =
        checked((method_ == Method::gptq ? full_hessian : diagonal_hessian)(last.back()->matrix, execution_),
                {output});
    if (model_.ties_embeddings()) inputs.add(at_embedding);
    encode_whole({output}, std::move(inputs));
    Notices warnings;
    if (!starved_.empty())
      warnings.emplace_back(
          fmt::format("The calibration text gives fewer tokens than inputs to {}, so H was damped "
                      "heavily there. Use more windows, or a more varied text.",
                      printable(some_of(starved_))));
    if (const std::vector<std::string> crosswise = crosswise_tensors(); !crosswise.empty())
      warnings.emplace_back(fmt::format(
          "Blocks do not run along the inputs of {}, so they are rounded to the nearest code and not by {}.",
          printable(some_of(crosswise)), name_of(method_)));
    return {made_, warnings};
  }

 private:
  [[nodiscard]] const Format* format_of(const WeightId& weight) const {
    const Treatment& treatment = recipe_.weights[model_.places.at(weight).tensor];
    const bool is_ours =
        treatment.format && treatment.format->rotation == 1 && treatment.axis == model_.output_axis(weight);
    return is_ours ? treatment.format.get() : nullptr;
  }

  [[nodiscard]] std::vector<std::string> crosswise_tensors() const {
    std::set<std::string> names;
    for (const auto& [weight, place] : model_.places) {
      const Treatment& treatment = recipe_.weights[place.tensor];
      if (treatment.format && treatment.axis != model_.output_axis(weight))
        names.insert(model_.tensor_of(weight).name);
    }
    return {names.begin(), names.end()};
  }

  // Returns the mean square of the loss's gradient at each channel of an embedding's row.
  std::vector<float> embedding_sensitivity() {
    std::vector<float> found(model_.graph.width);
    const bool is_needed =
        format_of({WeightRole::embedding}) != nullptr ||
        (model_.graph.has_position_embeddings && format_of({WeightRole::positions}) != nullptr);
    if (!is_needed) return found;
    const auto keep = [&](DeviceMatrix gradient) { found = diagonal_hessian(gradient, execution_).diagonal; };
    BatchRun own(model_, execution_);  // Its memory is of no use to the larger batch.
    fisher_pass(own, spread_windows(tokens_, model_.context, kEmbeddingWindows), 0, {.embedded = keep});
    for (float& value : found) value *= model_.graph.embedding_scale * model_.graph.embedding_scale;
    return found;
  }

  Hessian checked(Hessian inputs, const WeightId& reader) {
    const std::string& name = model_.tensor_of(reader).name;
    if (!inputs.is_finite())
      throw Error(fmt::format("{}: the input of {} is not finite", model_.catalog().label, name));
    const Count needed = method_ == Method::gptq ? inputs.size() : 1;
    if (inputs.tokens < needed && format_of(reader) != nullptr && std::ranges::count(starved_, name) == 0)
      starved_.push_back(name);
    return inputs;
  }

  // For a matrix that is too large to hold as floats.
  void encode_whole(const WeightId& weight, Hessian inputs) {
    const Format* format = format_of(weight);
    if (format == nullptr) return;
    const std::size_t tensor = model_.places.at(weight).tensor;
    made_->store(tensor,
                 CalibratedEncoder(std::move(inputs)).encode({*model_.source, tensor}, *format, execution_),
                 0);
  }

  // Quantizes the matrices of one input, and replaces their weights by the restored ones. A tensor may hold
  // several.
  void encode(const std::vector<WeightId>& readers, const LayerWeights& weights, CalibratedEncoder& encoder) {
    std::map<std::size_t, std::vector<WeightId>> tensors;
    for (const WeightId& reader : readers) {
      if (format_of(reader) != nullptr) tensors[model_.places.at(reader).tensor].push_back(reader);
    }
    for (const auto& [tensor, parts] : tensors) {
      const Count columns = encoder.hessian().size();
      std::vector<float> stored(model_.catalog().tensors[tensor].elements);
      const auto for_rows = [&, own = parts](const auto& work) {
        for (const WeightId& part : own) {
          const DeviceMatrix matrix = weights.at(part)->matrix;
          for (Count row = 0; row < matrix.rows; ++row)
            work(matrix.data + row * columns, &stored[model_.stored_row(part, row) * columns]);
        }
      };
      for_rows([&](const float* ours, float* theirs) { std::copy_n(ours, columns, theirs); });
      const MemorySource source(stored.data(), stored.size() * sizeof(float), DType::f32,
                                {stored.size() / columns, columns});
      const PackedTensor packed = encoder.encode({source, 0}, *format_of(parts.front()), execution_);
      made_->store(tensor, packed, model_.output_axis(parts.front()));
      stored = restored_floats(packed, execution_);
      for_rows([&](float* ours, const float* theirs) { std::copy_n(theirs, columns, ours); });
    }
  }

  void store_vector(const WeightId& vector, DeviceMatrix values) {
    const WeightPlace& place = model_.places.at(vector);
    std::vector<float> stored = read_all_floats({*made_, place.tensor});
    for (Count row = 0; row < values.rows; ++row)
      stored[model_.stored_row(vector, row)] =
          values.data[row] - (place.lacks_one(model_.catalog()) ? 1.0F : 0.0F);
    made_->store(place.tensor, stored);
  }

  // Runs the original model through the layer, and returns its values. Those of the hidden state are kept if
  // `gptq` will need them.
  std::vector<SharedMatrix> observe(const Layer& layer, const LayerWeights& weights,
                                    const BatchRun::Visitor& visit) {
    std::vector<SharedMatrix> values = {std::move(original_)};
    const auto is_state = [&](ValueId value) {
      return value > 0 && std::holds_alternative<op::Add>(layer.source_of(value).operation);
    };
    batch_.run(
        layer, weights, values, [&](ValueId value) { return method_ == Method::gptq && is_state(value); },
        visit);
    original_ = values.back();
    return values;
  }

  // For `weighted` and `awq`, which see the inputs of the original model.
  void weigh(const Layer& layer, const LayerWeights& weights) {
    std::vector<std::vector<WeightId>> groups;
    LayerInputs inputs;
    observe(layer, weights, [&](const MatrixInput& input) {
      const Hessian found = checked(diagonal_hessian(input.values, execution_), input.readers.front());
      for (const WeightId& reader : groups.emplace_back(input.readers)) inputs[reader] = found;
    });
    if (method_ == Method::awq) {
      for (const WeightId& vector : scale_channels(
               batch_, layer, weights, inputs, [this](const WeightId& weight) { return format_of(weight); }))
        store_vector(vector, weights.at(vector)->matrix);
    }
    for (const std::vector<WeightId>& readers : groups) {
      CalibratedEncoder encoder(inputs.at(readers.front()));
      encode(readers, weights, encoder);
    }
  }

  // For `gptq`, in which each matrix sees the inputs that all quantized matrices before it give.
  void pass_errors_on(const Layer& layer, const LayerWeights& weights) {
    const std::vector<SharedMatrix> original = observe(layer, weights, {});
    std::vector<SharedMatrix> values = {std::move(quantized_)};
    batch_.run(layer, weights, values, {}, [&](const MatrixInput& input) {
      if (std::ranges::none_of(input.readers, [&](const WeightId& reader) { return format_of(reader); }))
        return;
      const WeightId& first = input.readers.front();
      CalibratedEncoder encoder(checked(full_hessian(input.values, execution_), first));
      // The matrix is about to give the next value, and the node after it may add that to the hidden state.
      const ValueId sum = values.size() + 1;
      if (!first.expert && sum < original.size() &&
          std::holds_alternative<op::Add>(layer.source_of(sum).operation))
        correct_drift(batch_,
                      {values[layer.source_of(sum).inputs[0]]->matrix, original[sum]->matrix, input.values,
                       bias_in(weights, first)},
                      encoder.hessian(), weights.at(first)->matrix);
      encode(input.readers, weights, encoder);
    });
    quantized_ = values.back();
  }

  const LanguageModel& model_;
  const Recipe& recipe_;
  Method method_;
  std::span<const Token> tokens_;
  Execution& execution_;
  BatchRun batch_;
  std::shared_ptr<CalibratedSource> made_;
  SharedMatrix original_;   // the hidden state of the original model
  SharedMatrix quantized_;  // that of the layers that are quantized so far, for gptq
  std::vector<std::string> starved_;
};

}  // namespace

CalibratedModel calibrate_model(const LanguageModel& model, const Recipe& recipe, Method method,
                                std::span<const Token> tokens, Execution& execution) {
  return ModelCalibration(model, recipe, method, tokens, execution).run();
}

double calibration_multiplications(const LanguageModel& model, Method method, Count tokens) {
  return observing_multiplications(model, tokens) * (method == Method::gptq ? 2 : 1) +
         backward_multiplications(model, std::min(tokens, kEmbeddingWindows * model.context));
}

}  // namespace quantscope
