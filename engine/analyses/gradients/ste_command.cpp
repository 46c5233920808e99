#include "engine/analyses/gradients/ste_command.h"

#include <fmt/core.h>

#include "engine/analyses/gradients/ste_figures.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

OptionFields tensor_fields(std::optional<std::string>& tensor, Rules& rules) {
  return OptionFields{option(tensor, "tensor", "NAME", "This tensor alone").without({"include", "exclude"}),
                      presets_field(rules)} +
         selection_fields(rules);
}

std::optional<std::size_t> named_tensor(const Catalog& catalog, const std::optional<std::string>& name) {
  return name ? std::optional(catalog.index_of(*name)) : std::nullopt;
}

Upstream upstream_of(const ProbeOptions& options, Context& context) {
  if (options.upstream_file) return context.side_source(*options.upstream_file, options.seed);
  const std::string typed = lower_case(trim(options.upstream));
  if (typed == "random") return RandomUpstream{options.seed};
  const std::optional<double> constant = typed == "ones" ? 1 : parse_finite(typed);
  if (!constant)
    throw UsageError(fmt::format("--upstream must be a number or random, not '{}'", options.upstream));
  return *constant;
}

}  // namespace

OptionFields CurveOptions::fields() {
  return shared_fields("the first seven", "Step", "The step (default 1)") +
         OptionFields{option(upstream, "upstream", "G", "The upstream gradient (default 1)")
                          .shown_as("Upstream", {}, Slide{-2, 2}),
                      delta_field(),
                      sigma_field(),
                      option(at, "at", "X", "This x; may repeat").without({"from", "to", "points"}),
                      option(from, "from", "X",
                             "The first x of an even range. Default: a step or more below the codes"),
                      option(to, "to", "X", "Its last x"),
                      option(points, "points", "N", "Its number of points (default 201)")};
}

OptionFields ProbeOptions::fields() {
  return source_fields(source, seed) +
         shared_fields("the first seven", "Step", std::string("The step. ") + kStepFromValues) +
         OptionFields{option(upstream, "upstream", "G|random",
                             "The upstream gradient: a constant (default 1), or standard normal values")
                          .without({"upstream-file"})
                          .shown_as("Upstream",
                                    "The upstream gradient. A file has a tensor of the same name and shape "
                                    "for each tensor."),
                      option(upstream_file, "upstream-file", "FILE",
                             "Or a file with a tensor of the same name and shape for each tensor"),
                      delta_field(),
                      sigma_field(),
                      summary_field(summary, "Totals for each estimator, instead of a row for each tensor"),
                      keep_field(rules)} +
         tensor_fields(tensor, rules) + engine.fields();
}

OptionFields LearningOptions::fields() {
  return source_fields(source, seed) +
         shared_fields("lsq", "Start", std::string("The step to start from. ") + kStepFromValues) +
         OptionFields{
             option(steps, "steps", "N", "Updates (default 100)")
                 .shown_as("Updates", "How often the step is updated"),
             option(rate, "lr", "X",
                    "The learning rate. Default: 0.2, over the factor of the estimator's step gradient")
                 .shown_as("Rate"),
             option(floor, "floor", "X", "The least step (default 1e-8)"), delta_field()} +
         tensor_fields(tensor, rules) + engine.fields();
}

Result run_ste_curve(const CurveOptions& options, Context& context) {
  const CurveRequest request = options.request();
  request.check();
  const Interval whole = default_curve_range(request);
  const Interval range{options.from.value_or(whole.low), options.to.value_or(whole.high)};
  const std::vector<double> points = options.at.empty() ? even_points(range, options.points) : options.at;
  if (options.settings.quantizer.format) context.protect(std::vector{*options.settings.quantizer.format});
  context.start();
  Result result{.finding = curve_finding(request),
                .tables = {{"curves", invocation_of(options), curve_table(request, points)}}};
  if (context.wants_figures) result.figures = curve_figures(request, range, {.axis = range});
  return result;
}

Result run_ste_probe(const ProbeOptions& options, Context& context) {
  const auto source = context.source(options.source, options.seed);
  const Estimators estimators = options.chosen();
  const auto report = [&](const ProbeResult& probe) {
    Result result{.finding = (probe.is_complete ? "" : "So far: ") + probe_finding(probe),
                  .warnings = options.unused_step_warnings(),
                  .notes = with_origin(source->catalog(), probe.notes),
                  .extent = values_extent(probe.counted_values()),
                  .is_partial = !probe.is_complete};
    const auto unheld = static_cast<Count>(std::ranges::count_if(
        probe.tensors, [](const TensorProbe& tensor) { return !tensor.kept && !tensor.obstacle.empty(); }));
    if (unheld > 0)
      result.warnings.emplace_back("The totals leave out " + counted(unheld, "tensor") +
                                   " that the format cannot hold.");
    add_tables_with_summary(result, invocation_of(options), "probe", probe_table(probe),
                            probe_summary_table(probe));
    if (context.wants_figures) result.figures = probe_figures(probe);
    return result;
  };
  const ProbeRequest request{
      estimators,
      options.settings,
      upstream_of(options, context),
      options.rules,
      named_tensor(source->catalog(), options.tensor),
      [&](const ProbeResult& so_far) { context.publish([&] { return report(so_far); }); },
      options.seed};
  return report(probe_source(source, request, options.start(context, options.engine, estimators)));
}

Result run_ste_learn(const LearningOptions& options, Context& context) {
  const auto source = context.source(options.source, options.seed);
  const LearningRequest request{options.chosen(learning_estimators()),
                                options.settings,
                                options.steps,
                                options.rate,
                                options.floor,
                                options.rules,
                                named_tensor(source->catalog(), options.tensor),
                                context.wants_figures};
  const LearningResult learning =
      learn_steps(source, request, options.start(context, options.engine, request.estimators));
  Result result{.finding = learning_finding(learning),
                .notes = with_origin(source->catalog(), learning.notes),
                .tables = {{"step-learning", invocation_of(options), learning_table(learning)}}};
  Count values = 0;
  for (const TensorLearning& tensor : learning.tensors) values += tensor.info->elements;
  result.extent = values_extent(values);
  if (context.wants_figures) result.figures = learning_figures(learning);
  return result;
}

}  // namespace quantscope
