#include "engine/analyses/formats/survey_command.h"

#include <algorithm>

#include "engine/analyses/formats/survey_figures.h"
#include "engine/analyses/model/findings.h"
#include "engine/analyses/model/listings.h"
#include "engine/analyses/tensor/tensor_figures.h"
#include "engine/checkpoints/selection.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

// Draws the format's levels over the largest of the surveyed tensors that it can hold, if there is one.
Figure levels_of_largest(const SurveyOptions& options, const Format& format, const Context& context) {
  const TensorSource& source = *context.open.source;
  const TensorInfo* largest = nullptr;
  for (const SelectedTensor& tensor : select_tensors(source.catalog(), options.rules).tensors) {
    const TensorInfo& info = source.catalog().tensors[tensor.index];
    const bool is_surveyed = options.tensor ? info.name == *options.tensor : !tensor.kept;
    if (is_surveyed && info.has_values() && (largest == nullptr || info.elements > largest->elements) &&
        format.obstacle(TensorView(source, tensor.index, tensor.axis).columns()).empty())
      largest = &info;
  }
  if (largest == nullptr) return {};
  // In a context of its own, so that the result still names the backend that ran the survey.
  Context own;
  own.control.stop = context.control.stop;
  own.open = context.open;
  return levels_figure({.source = options.source,
                        .seed = options.seed,
                        .tensor = largest->name,
                        .format = format,
                        .rules = {.axes = options.rules.axes, .use_presets = options.rules.use_presets},
                        .engine = options.engine},
                       own);
}

}  // namespace

OptionFields SurveyOptions::fields() {
  return source_fields(source, seed) +
         OptionFields{
             option(formats, "format", "SPEC", "May repeat. Default: every format, with its usual options"),
             option(also, "also", "SPEC", "A format besides those; may repeat"),
             option(tensor, "tensor", "NAME", "Only this tensor").without({"include", "exclude", "keep"}),
             option(common, "common", "", "Only the tensors that every format holds")
                 .shown_as("Only tensors that all hold",
                           "Leaves out, for every format, the tensors whose rows some format's blocks do not "
                           "divide"),
             importance_field(importance)} +
         rule_fields(rules) + engine.fields();
}

Result run_formats(const FormatListOptions& options, Context& context) {
  context.start();
  return {
      .finding = "A spec is a name and its options, joined by colons: int8:block=row, nf4:block=128:scale=dq",
      .tables = {{"formats", invocation_of(options), format_listing()}}};
}

ErrorGrid measure_survey(const SurveyOptions& options, Context& context,
                         const std::function<void(const ErrorGrid&)>& on_stage) {
  const auto source = context.source(options.source, options.seed);
  GridRequest request{
      .formats = options.formats, .rules = options.rules, .cache = context.cache.get(), .on_stage = on_stage};
  request.formats.insert(request.formats.end(), options.also.begin(), options.also.end());
  if (options.tensor) request.tensor = source->catalog().index_of(*options.tensor);
  request.importance = context.importance(options.importance);
  context.protect(request.formats);
  return measure_grid(source, request, context.start(options.engine, grid_work(source->catalog(), request)));
}

Figure levels_figure(const InspectOptions& options, Context& context) {
  const auto tensor = open_tensor(options, context);
  const Format& format = *tensor->candidate().format();
  const Histogram histogram =
      histogram_around_levels(*tensor, context.start(options.engine, work_of({format})));
  Figure figure = TensorFigures(*tensor, colour_in(context.colours, format.canonical, 0)).values(histogram);
  figure.name = "levels";
  figure.title = "The format's levels over the tensor's values";
  return figure;
}

Result survey_report(const Survey& survey, const SurveyOptions& options,
                     const std::optional<SurveyView>& view) {
  const Catalog& catalog = survey.source->catalog();
  Result result{.finding = coverage_preface(catalog, survey.coverage) + survey_finding(survey),
                .notes = with_origin(catalog, {{NoticeKind::caveat, kProxyCaveat}}),
                .tables = {{"formats", invocation_of(options), survey_table(survey)}},
                .backend = survey.backend,
                .is_partial = !survey.is_final()};
  append(result.notes, requantization_notices(catalog));
  append(result.notes, survey.notes);
  if (!view) return result;
  const std::string caption =
      title_of(catalog) + (options.tensor ? " · " + printable(*options.tensor) : "") +
      (std::ranges::any_of(survey.points, &SurveyPoint::is_preview) ? " · preview" : "");
  result.figures = {{"formats", "Error against size", caption, survey_plot(survey, *view)},
                    {"sizes", "What the size is made of", caption, size_bars(survey, view->chosen)}};
  if (view->levels.has_data()) result.figures.push_back(view->levels);
  return result;
}

Result run_survey(const SurveyOptions& options, Context& context) {
  const Survey survey = survey_of(measure_survey(options, context), options.common);
  if (!context.wants_figures) return survey_report(survey, options, std::nullopt);
  // Where the user has named formats, the figures are of those.
  const bool has_own = invocation_of(options).arguments.contains("format");
  SurveyView view{{1, has_own ? Count{17} : 9}, survey.has_importance, context.colours};
  for (const std::vector<Format>& formats :
       {has_own ? options.formats : parse_formats(default_format_specs()), options.also}) {
    for (std::size_t i = 0; context.colours.empty() && i < formats.size(); ++i)
      view.chosen[formats[i].canonical] = i;
  }
  const Format drawn = has_own                ? options.formats.front()
                       : options.also.empty() ? parse_format("nf4")
                                              : options.also.front();
  view.levels = levels_of_largest(options, drawn, context);
  return survey_report(survey, options, view);
}

}  // namespace quantscope
