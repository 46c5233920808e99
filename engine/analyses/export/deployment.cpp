#include "engine/analyses/export/deployment.h"

#include <fmt/core.h>

#include "engine/analyses/export/model_export.h"
#include "engine/backends/cpu/cpu_backend.h"
#include "engine/calibration/calibrate_model.h"
#include "engine/checkpoints/selection.h"
#include "engine/quantize/activation_format.h"
#include "engine/quantize/finite_values.h"

namespace quantscope {
namespace {

// Matrices that a runtime fuses must share a scale that belongs to a whole tensor.
void share_tensor_scales(Recipe& recipe, const Runtime& runtime, const Execution& execution) {
  Execution host(cpu_backend(), execution.threads(), {execution.stop_token()});
  for (const TensorGroup& group : runtime.fused_tensors()) {
    const std::shared_ptr<const Format> format = recipe.weights[group.front()].format;
    if (!format || !has_static_scale(*format)) continue;
    // Each expert is a layer of its own, in which the first two matrices are fused.
    std::map<std::pair<std::optional<Count>, bool>, std::shared_ptr<Format>> shared;
    for (const std::size_t tensor : group) {
      const WeightId& weight = *runtime.weight_in(tensor);
      std::shared_ptr<Format>& own = shared[{weight.expert, weight.role == WeightRole::expert_down}];
      if (!own) own = std::make_shared<Format>(*format);
      own->fixed_absmax = std::max(own->fixed_absmax.value_or(0),
                                   magnitudes_of({*runtime.model().source, tensor}, host).largest);
      recipe.weights[tensor].format = own;
    }
  }
}

}  // namespace

Method chosen_method(const std::optional<std::string>& name, const CalibrationOptions& calibration) {
  const Method method = name ? method_named(*name) : calibration.text ? kBestMethod : Method::nearest;
  if (method != Method::nearest && !calibration.text)
    throw UsageError(fmt::format("the method {} needs a calibration text", *name));
  return method;
}

OptionFields MethodOptions::fields() {
  return calibration.fields("A text like those that the model will meet, or its token ids as .npy") +
         OptionFields{method_field(name), context_field(context)};
}

bool calibrates(Method method, const Recipe& recipe) {
  return method != Method::nearest && std::ranges::any_of(recipe.weights, [](const Treatment& treatment) {
           return treatment.format && can_be_calibrated(*treatment.format);
         });
}

Recipe runtime_recipe(const Runtime& runtime, const Format& format, const Rules& rules, Notices& notes) {
  const Catalog& catalog = runtime.model().catalog();
  runtime.require(format);
  Recipe recipe = uniform_recipe(*runtime.model().source, format, rules, ExportKind::restored, notes);
  Words kept;
  for (std::size_t i = 0; i < recipe.weights.size(); ++i) {
    if (!runtime.keeps(i) || !recipe.weights[i].format) continue;
    recipe.weights[i].format = nullptr;
    if (runtime.kept_bytes(i) > 0) kept.push_back(catalog.tensors[i].name);
  }
  if (!kept.empty())
    notes.emplace_back(
        fmt::format("{} leaves these unquantized: {}.", runtime.name(), printable(some_of(kept))));
  if (std::ranges::none_of(recipe.weights,
                           [](const Treatment& treatment) { return treatment.format != nullptr; }))
    throw Error(fmt::format("{} can hold none of the matrices that {} quantizes and the rules select{}",
                            format.spec, runtime.name(),
                            format.is_gguf() ? "; a mixture falls back to types that can" : ""));
  return recipe;
}

Recipe ruled_mixture(const LanguageModel& model, const Runtime* runtime, const std::string& name,
                     Method method, const Rules& rules) {
  if (runtime != nullptr && runtime->name() != kLlamaCpp)
    throw Error(
        fmt::format("{} is a mixture of llama.cpp's types, which {} cannot load", name, runtime->name()));
  const Recipe whole = mixture_recipe(model, name, method != Method::nearest);
  Recipe recipe{std::vector<Treatment>(whole.weights.size()), name};
  for (const SelectedTensor& tensor : select_tensors(model.catalog(), rules).tensors) {
    if (!tensor.kept) recipe.weights[tensor.index] = whole.weights[tensor.index];
  }
  return recipe;
}

PreparedModel prepare_model(const std::shared_ptr<const LanguageModel>& model, Recipe recipe,
                            const Runtime* runtime, Method method, std::span<const Token> tokens,
                            Execution& execution) {
  if (runtime != nullptr) share_tensor_scales(recipe, *runtime, execution);
  if (!calibrates(method, recipe)) return {model, recipe, recipe};
  const CalibratedModel calibrated = calibrate_model(*model, recipe, method, tokens, execution);
  auto changed = std::make_shared<LanguageModel>(*model);
  changed->source = calibrated.source;
  return {changed, recipe, calibrated.source->rest_of(recipe), calibrated.warnings};
}

}  // namespace quantscope
