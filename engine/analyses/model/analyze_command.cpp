#include "engine/analyses/model/analyze_command.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/analyses/model/checkpoint_comparison.h"
#include "engine/analyses/model/findings.h"
#include "engine/analyses/model/listings.h"
#include "engine/analyses/model/model_figures.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

NamedTable model_rows(const ModelResult& model, Invocation command, std::optional<Grouping> grouping) {
  const std::string& group = grouping_names()[static_cast<std::size_t>(grouping.value_or(Grouping::none))];
  command = with_argument(with_argument(command, "summary", grouping ? "on" : ""), "group-by", group);
  if (!grouping) return {"tensors", command, tensor_table(model)};
  return {group.empty() ? "totals" : "totals-by-" + group, command, summary_table(model, *grouping)};
}

}  // namespace

OptionFields ListOptions::fields() {
  return source_fields(source, seed) + selection_fields(rules) + layout_fields(rules);
}

OptionFields ModelOptions::fields() {
  return OptionFields{summary_field(summary, "Totals, instead of a row for each tensor"),
                      option(group_by, "group-by", "layer|role|expert", "Totals for each of those")
                          .one_of({grouping_names().begin() + 1, grouping_names().end()}),
                      importance_field(importance)} +
         rule_fields(rules) + engine.fields();
}

std::optional<Grouping> ModelOptions::grouping() const {
  if (!summary && !group_by) return std::nullopt;
  return static_cast<Grouping>(std::ranges::find(grouping_names(), group_by.value_or("")) -
                               grouping_names().begin());
}

OptionFields AnalysisOptions::fields() {
  return source_fields(source, seed) +
         OptionFields{option(formats, "format", "SPEC",
                             "May repeat. Default: " + join(default_format_specs(), ", "))} +
         ModelOptions::fields();
}

OptionFields CompareOptions::fields() {
  return OptionFields{
             positional(original, "original", "The source that counts as exact").links(kSourceLink),
             positional(other, "other", "A source with the same names, or its conversion to or from GGUF")
                 .links(kComparedLink),
             seed_field(seed),
             option(settings, "settings", "", "The settings that differ, instead of a row for each tensor")
                 .without({"summary", "group-by"})
                 .incidental()} +
         ModelOptions::fields();
}

Result run_list(const ListOptions& options, Context& context) {
  const auto source = context.source(options.source, options.seed);
  context.start();
  Result result{.notes = source->catalog().notes};
  append(result.notes, select_tensors(source->catalog(), options.rules).notes);
  result.tables = {{"list", invocation_of(options), tensor_listing(source, options.rules)}};
  return result;
}

Result run_analyze(const AnalysisOptions& options, Context& context) {
  context.source(options.source, options.seed);
  context.protect(options.formats);
  return model_report(measure_model(options, {options.formats.begin(), options.formats.end()}, context),
                      invocation_of(options), options.grouping(), context);
}

Result run_compare(const CompareOptions& options, Context& context) {
  if (!options.other) throw UsageError("give two sources: ORIGINAL and OTHER");
  context.source(options.original, options.seed);
  const Candidate& other = context.other(*options.other, options.seed);
  const Invocation command = with_argument(invocation_of(options), "settings", "");
  Result result =
      model_report(measure_model(options, {other}, context), command, options.grouping(), context);
  if (options.settings) lead_with_settings(result, *other.other(), command);
  return result;
}

void lead_with_settings(Result& result, const OtherCheckpoint& other, const Invocation& command) {
  result.complete_with({.tables = {settings_table(other, command)}});
  result.lead_with("settings");
}

ModelResult measure_model(const ModelOptions& options, std::vector<Candidate> candidates, Context& context,
                          const std::function<void(const ModelResult&)>& on_tensor) {
  const ModelRequest request{std::move(candidates), options.rules, context.cache.get(),
                             context.importance(options.importance), on_tensor};
  const auto& source = context.open.source;
  return analyze_model(source, request,
                       context.start(options.engine, model_work(source->catalog(), request)));
}

Result model_report(const ModelResult& model, const Invocation& command, std::optional<Grouping> grouping,
                    const Context& context) {
  const Finding finding = model_finding(model);
  Result result{.finding = finding.statement,
                .notes = with_origin(model.source->catalog(), {{NoticeKind::caveat, kProxyCaveat}}),
                .tables = {model_rows(model, command, grouping)},
                .backend = model.backend,
                .is_partial = !model.is_complete()};
  if (!model.is_comparison()) append(result.notes, requantization_notices(model.source->catalog()));
  if (result.is_partial)
    result.finding = fmt::format("After {} of {} tensors: {}", model.tensors.size(), model.selected_tensors,
                                 result.finding);
  if (!finding.warning.empty()) result.warnings = {finding.warning};
  if (model.is_comparison()) add_setting_differences(result, *model.candidates.front().other(), command);
  append(result.notes, model.notes);
  if (!context.wants_figures) return result;

  result.figures = model_figures(model, context.colours);
  for (const std::optional<Grouping> other :
       {std::optional<Grouping>(), {Grouping::none}, {Grouping::layer}, {Grouping::role}}) {
    if (other != grouping && !result.is_partial) result.tables.push_back(model_rows(model, command, other));
  }
  return result;
}

}  // namespace quantscope
