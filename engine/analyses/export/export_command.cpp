#include "engine/analyses/export/export_command.h"

#include <fmt/core.h>

#include "engine/analyses/export/deployment.h"
#include "engine/analyses/export/export_output.h"
#include "engine/analyses/plan/plan_report.h"
#include "engine/checkpoints/coverage.h"
#include "engine/checkpoints/plan_file.h"
#include "engine/core/quantities.h"
#include "engine/quantize/activation_format.h"

namespace quantscope {
namespace {

void check_combination(const ExportOptions& options) {
  const bool has_budget = options.bits || options.size;
  if (options.formats.size() > 1 ||
      (options.formats.empty() && !options.plan && !options.mixture && !has_budget))
    throw UsageError("give one --format, or --plan, --mixture, --bits or --size");
  if (!options.output) throw UsageError("--output is needed");
  if ((has_budget || options.activations) && !options.runtime)
    throw UsageError(fmt::format("{} needs --runtime", options.activations ? "--activations" : "a budget"));
  if (options.refine && !has_budget) throw UsageError("--refine needs a budget, with --bits or --size");
  if (options.activations && options.runtime == kCompressedTensors &&
      has_static_scale(*options.activations) && !options.method.calibration.text)
    throw UsageError(fmt::format("activations in {} have static scales, which need --calibration",
                                 options.activations->spec));
}

std::shared_ptr<const LanguageModel> model_for(const std::shared_ptr<const TensorSource>& source,
                                               const MethodOptions& method) {
  // A model that is not run has no windows that could be too long for it.
  return std::make_shared<const LanguageModel>(
      load_language_model(source, method.calibration.text ? method.context : 1));
}

// Opens all that the export needs besides its recipe.
ExportRequest open_request(const ExportOptions& options, Context& context, Result& result) {
  const auto source = context.source(options.source, options.seed);
  ExportRequest request{.output = *options.output,
                        .kind = options.packed           ? ExportKind::packed
                                : options.llama_quantize ? ExportKind::llama_quantize
                                                         : ExportKind::restored,
                        .dtype = dtype_named(options.dtype),
                        .has_input_scales = options.activations && has_static_scale(*options.activations)};
  // A mixture is llama.cpp's, so that is what it is written for unless the options ask for another form.
  const bool implies_runtime = options.mixture && request.kind == ExportKind::restored &&
                               options.output->extension() == ".gguf" && !request.dtype;
  if (options.runtime || options.mixture) request.model = model_for(source, options.method);
  if (options.runtime || implies_runtime) {
    request.runtime = open_runtime(options.runtime.value_or(kLlamaCpp), request.model, options.activations);
    result.warnings = request.model->warnings;
    append(result.warnings, requantization_notices(source->catalog()));
  }
  add_calibration(request, source, options.method, context, result.warnings, result.notes);
  if (options.plan) context.protect(Paths{*options.plan});
  context.protect(options.formats);
  request.inputs = context.inputs();
  return request;
}

Recipe planned_recipe(const ExportOptions& options, const ExportRequest& request, Context& context,
                      Result& result) {
  // Planning takes a while, so the output is tried first.
  check_output(request);
  const PlanOptions asked{.source = options.source,
                          .seed = options.seed,
                          .bits = options.bits,
                          .size = options.size,
                          .runtime = options.runtime,
                          .method = options.method,
                          .refine = options.refine,
                          .rules = options.rules,
                          .engine = options.engine};
  const PlanSettings settings = runtime_settings(request.runtime);
  const Planner planner(measure_for_plan(asked, settings, context), settings);
  const Plan plan = planner.solve(asked.budget(planner));
  result.notes.emplace_back(plan_finding(plan));
  if (plan.ignored_bytes > 0) result.warnings.push_back(ignored_bytes_warning(plan));
  if (!plan.calibration.empty()) result.notes.emplace_back(plan.calibration);
  return plan.recipe();
}

Recipe recipe_of(const ExportOptions& options, const ExportRequest& request, Context& context,
                 Result& result) {
  const TensorSource& source = *context.open.source;
  if (options.plan) return read_plan(*options.plan, source.catalog());
  if (options.mixture)
    return ruled_mixture(*request.model, request.runtime.get(), *options.mixture, request.method,
                         options.rules);
  if (options.formats.empty()) return planned_recipe(options, request, context, result);
  const Format& format = options.formats.front();
  return request.runtime ? runtime_recipe(*request.runtime, format, options.rules, result.notes)
                         : uniform_recipe(source, format, options.rules, request.kind, result.notes);
}

}  // namespace

OptionFields ExportOptions::fields() {
  return source_fields(source, seed) +
         OptionFields{
             option(runtime, "runtime", "NAME",
                    "Write what this loads at its quantized size: " + join_as_prose(runtime_names(), "or"))
                 .one_of(runtime_names())
                 .without({"packed", "dtype", "llama-quantize"}),
             option(formats, "format", "SPEC", "One format for every matrix"),
             option(plan, "plan", "FILE", "A format for each tensor, from plan --output")
                 .without({"format", "include", "exclude", "keep", "axis", "no-presets"}),
             mixture_field(mixture).without({"format", "plan", "axis"}),
             option(bits, "bits", "B", "Plan for this many bits per weight, with everything counted")
                 .without({"format", "plan", "mixture", "size"}),
             option(size, "size", "BYTES", "Plan for a file of at most this size, such as 90MB")
                 .parsed_by(parse_byte_size)
                 .without({"format", "plan", "mixture", "include", "exclude"}),
             refine_field(refine),
             option(activations, "activations", "SPEC",
                    "The format of the layers' inputs, for compressed-tensors")} +
         method.fields() +
         OptionFields{
             option(output, "output", "PATH",
                    "A file, or for a model's folder a folder that also gets its config and tokenizer")
                 .writes(),
             option(dtype, "dtype", "TYPE", "Of the restored values: source (the default), f32, f16 or bf16")
                 .one_of({"source", "f32", "f16", "bf16"})
                 .shown_as("Type"),
             option(packed, "packed", "", "Write codes and scales instead of restored values"),
             option(llama_quantize, "llama-quantize", "",
                    "Of a GGUF source, write that program's arguments instead")
                 .without({"packed", "dtype", "calibration"})} +
         rule_fields(rules) + engine.fields();
}

void add_calibration(ExportRequest& request, const std::shared_ptr<const TensorSource>& source,
                     const MethodOptions& method, Context& context, Notices& warnings, Notices& notes) {
  request.method = method.chosen();
  if (!request.model && (request.runtime || method.calibration.text))
    request.model = model_for(source, method);
  if (!method.calibration.text) return;
  TextWindows windows =
      ModelText(source->catalog(), context).calibration_windows(method.calibration, *request.model, warnings);
  notes.emplace_back("The calibration text is " + windows.description() + ".");
  request.calibration = std::move(windows.tokens);
}

Result run_export(const ExportOptions& options, Context& context) {
  check_combination(options);
  const auto source = context.source(options.source, options.seed);
  Result result{.notes = source->catalog().notes, .tables = {{"export", invocation_of(options)}}};
  ExportRequest request = open_request(options, context, result);
  request.recipe = recipe_of(options, request, context, result);
  if (calibrates(request.method, request.recipe)) {
    result.notes.emplace_back("The method is " + name_of(request.method) + ".");
  } else if (request.method == Method::nearest) {
    if (request.runtime && !options.method.name && calibrates(kBestMethod, request.recipe))
      result.notes.emplace_back(
          "Values are rounded to the nearest code. With --calibration, the model would be closer to the "
          "original.");
  } else if (options.method.name || !request.has_input_scales) {
    result.warnings.emplace_back("The method " + name_of(request.method) +
                                 " suits none of these formats, so values are rounded to the nearest code.");
  }
  Execution& execution = context.start(options.engine, export_work(source->catalog(), request));
  const ExportOutcome outcome = export_model(*source, request, execution);
  append(result.warnings, outcome.warnings);
  append(result.notes, outcome.notes);
  return result;
}

}  // namespace quantscope
