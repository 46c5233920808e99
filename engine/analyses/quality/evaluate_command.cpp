#include "engine/analyses/quality/evaluate_command.h"

#include <algorithm>

#include "engine/analyses/quality/evaluation_figures.h"
#include "engine/analyses/quality/evaluation_report.h"
#include "engine/analyses/quality/run_setup.h"

namespace quantscope {

OptionFields EvaluateOptions::fields() {
  return model_fields(model) +
         OptionFields{
             option(formats, "format", "SPEC", "A format for every matrix; may repeat").shown_as("Formats"),
             option(plans, "plan", "FILE", "A format for each tensor, from plan --output; may repeat")
                 .shown_as("Plans", "Plan files, as the Plan page saves them"),
             option(others, "other", "SOURCE",
                    "Another checkpoint of the model, such as a quantized file; may repeat")
                 .shown_as("Other files", "Other checkpoints of the model, such as quantized files"),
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
         calibration.fields("A second text, which fixes the per-tensor scales of activations") +
         rule_fields(rules) + engine.fields();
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
  const std::size_t named = options.formats.size() + options.plans.size() + options.others.size();
  const auto candidates = static_cast<double>(named == 0 && (options.activations || options.kv) ? 1 : named);
  const Count tokens = options.text.windows * options.text.context;
  const Count calibration = options.calibration.text ? options.calibration.windows * options.text.context : 0;
  return estimated_seconds(*model,
                           scoring_multiplications({{model}}, tokens) +
                               candidates * scoring_multiplications({candidate}, tokens) +
                               observing_multiplications(*model, calibration),
                           options.text.windows, 1 + candidates);
}

}  // namespace quantscope
