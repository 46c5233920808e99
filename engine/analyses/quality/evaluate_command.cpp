#include "engine/analyses/quality/evaluate_command.h"

#include <algorithm>

#include "engine/analyses/quality/evaluation_figures.h"
#include "engine/analyses/quality/evaluation_report.h"
#include "engine/analyses/quality/run_setup.h"
#include "engine/calibration/calibrate_model.h"

namespace quantscope {

OptionFields EvaluateOptions::fields() {
  return model_fields(model) +
         OptionFields{
             option(formats, "format", "SPEC", "A format for every matrix; may repeat").shown_as("Formats"),
             option(plans, "plan", "FILE", "A format for each tensor, from plan --output; may repeat")
                 .shown_as("Plans", "Plan files, as the Plan page saves them"),
             mixture_field(mixtures, "; may repeat"),
             option(others, "other", "SOURCE",
                    "Another checkpoint of the model, such as a quantized file; may repeat")
                 .shown_as("Other files", "Other checkpoints of the model, such as quantized files"),
             option(runtime, "runtime", "NAME",
                    "Measure what export would write for " + join_as_prose(runtime_names(), "or"))
                 .one_of(runtime_names())
                 .shown_as("Runtime",
                           "Measure what an export for this runtime would hold, at the size of its file"),
             method_field(methods, ". May repeat"),
             option(activations, "activations", "SPEC",
                    "Also quantize the input of each matrix in the layers, with a token as the row")
                 .shown_as("Activations"),
             option(kv, "kv", "SPEC", "Also quantize keys and values, with one head of one token as the row")
                 .shown_as("KV cache"),
             option(by, "by", "GROUP",
                    "Measure the KL with only one layer, role or tensor quantized at a time")
                 .one_of({"layer", "role", "tensor"})
                 .shown_as("Split KL by"),
             option(per_token, "per-token", "", "Print a row for each scored token").without({"by"})} +
         text.fields() +
         calibration.fields("A second text, for the methods and for the per-tensor scales of activations") +
         rule_fields(rules) + engine.fields();
}

std::vector<Method> EvaluateOptions::chosen_methods() const {
  std::vector<Method> chosen;
  for (const std::string& name : methods) {
    if (const Method method = chosen_method(name, calibration); std::ranges::count(chosen, method) == 0)
      chosen.push_back(method);
  }
  return chosen.empty() ? std::vector{chosen_method(std::nullopt, calibration)} : chosen;
}

GroupBy EvaluateOptions::group_by() const {
  return by == "layer" ? GroupBy::layer : by == "role" ? GroupBy::role : GroupBy::tensor;
}

Result run_evaluate(const EvaluateOptions& options, Context& context) {
  const auto evaluation = std::make_shared<const Evaluation>(evaluate_candidates(options, context));
  Result result = evaluation_report(evaluation, options);
  if (context.wants_figures) result.figures = evaluation_figures(*evaluation, options, context.colours);
  return result;
}

double evaluation_seconds(const EvaluateOptions& options, const std::shared_ptr<const TensorSource>& source) {
  const auto model = std::make_shared<const LanguageModel>(load_language_model(source, options.text.context));
  ModelVariant candidate{model};
  for (const NamedGroup& group :
       options.by ? group_matrices(*model, options.group_by()) : std::vector<NamedGroup>())
    candidate.groups.push_back(group.weights);
  const std::vector<Method> methods = options.chosen_methods();
  const std::size_t recipes = options.formats.size() + options.plans.size() + options.mixtures.size();
  const std::size_t named = recipes * methods.size() + options.others.size();
  const auto candidates = static_cast<double>(named == 0 && (options.activations || options.kv) ? 1 : named);
  const Count tokens = options.text.windows * options.text.context;
  const Count calibration = options.calibration.text ? options.calibration.windows * options.text.context : 0;
  double of_methods = 0;
  for (const Method method : methods) {
    // A method takes longer than the multiplications that it counts.
    if (method != Method::nearest)
      of_methods +=
          1.4 * static_cast<double>(recipes) * calibration_multiplications(*model, method, calibration);
  }
  return estimated_seconds(*model,
                           of_methods + scoring_multiplications({{model}}, tokens) +
                               candidates * scoring_multiplications({candidate}, tokens) +
                               observing_multiplications(*model, calibration),
                           options.text.windows, 1 + candidates);
}

}  // namespace quantscope
