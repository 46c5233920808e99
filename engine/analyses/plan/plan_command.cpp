#include "engine/analyses/plan/plan_command.h"

#include "engine/analyses/plan/calibrated_grid.h"
#include "engine/analyses/plan/plan_figures.h"
#include "engine/analyses/plan/plan_report.h"
#include "engine/core/quantities.h"
#include "engine/core/text.h"

namespace quantscope {

void parse_value(const OptionField& /*field*/, const std::string& text, PlanRule& value) {
  value = PlanRule::parse(text);
}

std::string value_text(const PlanRule& value) {
  return value.pattern + '=' +
         (value.treatment.format ? value_text(*value.treatment.format) : value.treatment.text());
}

OptionFields PlanOptions::fields() {
  return source_fields(source, seed) +
         OptionFields{
             option(bits, "bits", "B", "The budget, in bits per weight with everything counted")
                 .without({"size"})
                 .shown_as("Bits", {}, Slide{2, 10}),
             option(size, "size", "BYTES", "The budget, such as 70000000, 70MB or 4GiB")
                 .parsed_by(parse_byte_size)
                 .shown_as("Size"),
             option(runtime, "runtime", "NAME",
                    "Choose among its formats, and within its limits: " +
                        join_as_prose(plan_runtime_names(), "or") +
                        ". Without it, a GGUF source gets llama.cpp's formats, and any other gets all")
                 .one_of(plan_runtime_names()),
             option(formats, "format", "SPEC", "Choose among these instead; keep is one. May repeat")
                 .spelled_by(with_levels_inlined),
             importance_field(importance).without({"calibration"})} +
         method.fields() +
         OptionFields{
             refine_field(refine),
             option(fixed, "rule", "GLOB=SPEC",
                    "Give the tensors that match this format, or keep or ignore them; the last match wins")
                 .shown_as("Rules", "GLOB=SPEC, GLOB=keep or GLOB=ignore on each line; the last match wins"),
             option(ties, "tie", "GLOB,...",
                    "The tensors that match share a format. Also: @experts, @embeddings. May repeat")
                 .shown_as("Ties", "On each line, globs whose tensors must share a format"),
             option(output, "output", "FILE", "Write the plan as JSON, for export").writes()} +
         rule_fields(rules) + engine.fields();
}

OptionField refine_field(bool& refine) {
  return option(refine, "refine", "",
                "Run a first plan on the calibration text, and correct the costs that were predicted badly")
      .shown_as("Refine by measurement");
}

PlanSettings PlanOptions::settings(const std::shared_ptr<const TensorSource>& model) const {
  PlanSettings chosen = plain_settings(model->catalog());
  // A GGUF source has llama.cpp's formats even if no runtime is named, but its budget is then that of its
  // tensors.
  if (runtime || method.calibration.text)
    apply_runtime(chosen, runtime.value_or(default_runtime(model->catalog())), model, !formats.empty());
  return chosen;
}

PlanSettings PlanOptions::plain_settings(const Catalog& catalog) const {
  PlanSettings chosen = plan_settings(catalog, runtime.value_or(default_runtime(catalog)), formats);
  chosen.rules = fixed;
  chosen.ties = ties;
  return chosen;
}

Count PlanOptions::budget(const Planner& planner) const {
  return size ? *size : bits ? planner.bytes_for(*bits) : planner.usual_budget();
}

Result plan_result(const Plan& plan, PlanOptions options) {
  if (!options.bits) options.size = plan.budget;
  return {.finding = coverage_preface(plan.source->catalog(), plan.coverage) +
                     (plan.is_preview ? "Preview, from a sample of rows. " : "") + plan_finding(plan),
          .warnings = plan_warnings(plan),
          .notes = with_origin(plan.source->catalog(), plan_notes(plan)),
          .tables = {{"plan", invocation_of(options), plan_table(plan)}},
          .is_partial = plan.is_preview};
}

ErrorGrid measure_for_plan(const PlanOptions& options, const PlanSettings& settings, Context& context,
                           const std::function<void(const ErrorGrid&)>& on_stage) {
  if (options.bits && *options.bits <= 0)
    throw UsageError("--bits must be above 0, not '" + value_text(*options.bits) + "'");
  const bool has_text = options.method.chosen() != Method::nearest || options.method.calibration.text;
  if (options.refine && !has_text) throw UsageError("refining a plan needs a calibration text");
  const auto source = context.source(options.source, options.seed);
  const GridRequest request{.formats = settings.formats(),
                            .rules = options.rules,
                            .cache = context.cache.get(),
                            .importance = context.importance(options.importance),
                            .on_stage = on_stage};
  context.protect(request.formats);
  if (settings.runtime) context.protect(settings.runtime->files());
  if (has_text) context.protect(Paths{*options.method.calibration.text});
  context.start();
  if (options.output) check_writable(*options.output, context.inputs());
  ErrorGrid grid = unmeasured_grid(source, request);
  // The window keeps what is measured for other budgets and rules.
  if (!on_stage) {
    const Planner unmeasured(grid, settings);
    const Plan first = unmeasured.solve(options.budget(unmeasured));
    if (settings.runtime) settings.runtime->require(first.recipe());
  }
  if (has_text) return calibrate_grid(std::move(grid), options, settings, context);
  return measure_grid(source, request, context.start(options.engine, grid_work(source->catalog(), request)));
}

Result run_plan(const PlanOptions& options, Context& context) {
  if (!options.bits && !options.size) throw UsageError("give a budget, with --bits or --size");
  const PlanSettings settings = options.settings(context.source(options.source, options.seed));
  const Planner planner(measure_for_plan(options, settings, context), settings);
  const auto plan = std::make_shared<const Plan>(planner.solve(options.budget(planner)));
  if (options.output) save_file(plan_text(*plan), *options.output, context.inputs());
  Result result = plan_result(*plan, options);
  if (context.wants_figures) result.figures = plan_figures(planner, plan);
  return result;
}

}  // namespace quantscope
