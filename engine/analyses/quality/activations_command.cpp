#include "engine/analyses/quality/activations_command.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/analyses/columns.h"
#include "engine/analyses/quality/activations_figures.h"
#include "engine/analyses/quality/run_setup.h"
#include "engine/analyses/quality/weight_groups.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

struct InputRow {
  std::string tensor;
  std::string format;
  double rms;
  double absmax;
  double outlier_ratio;
  double kurtosis;
  double sqnr_db;
};

// The rows follow the model, and each tensor has one for each format.
std::vector<InputRow> input_rows(const LanguageModel& model, const SiteStatistics& inputs,
                                 const std::vector<Format>& formats) {
  std::vector<InputRow> rows;
  std::set<std::size_t> listed;
  for (const Layer& layer : model.graph.layers) {
    for (const WeightId& weight : layer.weights) {
      const auto found = inputs.find({weight});
      if (found == inputs.end() || !listed.insert(model.places.at(weight).tensor).second) continue;
      const InputStatistics& input = found->second;
      for (std::size_t i = 0; i < formats.size(); ++i)
        rows.push_back({model.tensor_of(weight).name, formats[i].spec, input.rms(), input.largest(),
                        input.outlier_ratio(), input.kurtosis(), input.sqnr_db(i)});
    }
  }
  return rows;
}

Table input_table(std::vector<InputRow> rows) {
  std::vector<Field<InputRow>> fields = {{column("tensor"), [](const InputRow& row) { return row.tensor; }}};
  for (const auto& [name, member] : {std::pair("rms", &InputRow::rms),
                                     {"absmax", &InputRow::absmax},
                                     {"outlier_ratio", &InputRow::outlier_ratio},
                                     {"kurtosis", &InputRow::kurtosis},
                                     {"sqnr_db", &InputRow::sqnr_db}})
    fields.push_back(
        {column(name), [figure = member](const InputRow& row) { return defined_cell(row.*figure); }});
  for (Field<InputRow>& field : fields)
    field.column.detail = field.column.name != "tensor" && field.column.name != "outlier_ratio" &&
                          field.column.name != "sqnr_db";
  fields.insert(fields.begin() + 1, {column("format"), [](const InputRow& row) { return row.format; }});
  return make_table(std::move(rows), std::move(fields));
}

void describe_inputs(const std::vector<InputRow>& rows, const std::vector<Format>& formats, Result& result) {
  const InputRow& largest = *std::ranges::max_element(
      rows, {}, [](const InputRow& row) { return std::fmax(row.outlier_ratio, 0); });
  result.finding = fmt::format(
      "The input of {} has the highest outlier ratio: its largest value, {}, is {} times its RMS.",
      printable(largest.tensor), three_digits(largest.absmax), three_digits(largest.outlier_ratio));
  Words lowest;
  for (std::size_t format = 0; format < formats.size(); ++format) {
    double decibels = NAN;
    Words unheld;
    for (std::size_t i = format; i < rows.size(); i += formats.size()) {
      decibels = std::fmin(decibels, rows[i].sqnr_db);
      if (std::isnan(rows[i].sqnr_db)) unheld.push_back(rows[i].tensor);
    }
    if (!std::isnan(decibels))
      lowest.push_back(fmt::format("{:.1f} dB under {}", decibels, formats[format].spec));
    if (!unheld.empty())
      result.warnings.emplace_back(
          fmt::format("{} cannot hold the inputs of {}.", formats[format].spec, printable(some_of(unheld))));
  }
  if (!lowest.empty()) result.finding += " The lowest SQNR of any input is " + join_as_prose(lowest) + ".";
}

}  // namespace

OptionFields ActivationsOptions::fields() {
  return model_fields(model) +
         OptionFields{option(formats, "activations", "SPEC",
                             "A format to try, with a token as the row; may repeat. Default: int8:block=row")
                          .shown_as("Formats", "Each is tried on every input, with a token as the row")} +
         text.fields() + calibration.fields("A second text, which fixes per-tensor scales") + engine.fields();
}

Result run_activations(const ActivationsOptions& options, Context& context) {
  if (options.formats.empty()) throw UsageError("choose at least one format for the activations");
  std::ranges::for_each(options.formats, require_activation_format);
  context.protect(options.formats);
  const auto model = std::make_shared<const LanguageModel>(
      load_language_model(context.source(options.model, 0), options.text.context));
  ModelText text(model->catalog(), context);
  const TextWindows windows = text.windows(options.text, model->graph.vocabulary);
  Result result{
      .warnings = model->warnings,
      .notes = with_origin(
          model->catalog(),
          {{NoticeKind::caveat,
            "This rests on " + windows.description() +
                ". Each input is quantized alone, so it does not say what happens to the model's output."}}),
      .extent = counted(windows.tokens.size(), "token")};
  const std::optional<TextWindows> calibration =
      text.scale_windows(options.calibration, *model, options.formats, result.notes);
  if (options.calibration.text && !calibration)
    result.notes.emplace_back(
        "No format of activations has a per-tensor scale, so the calibration text was not used.");
  const Count tokens = windows.tokens.size() + (calibration ? calibration->tokens.size() : 0);
  Execution& execution =
      start_run(context, options.engine, *model, observing_multiplications(*model, tokens), options.formats);
  ObservationRequest request{.formats = options.formats};
  if (calibration) request.calibration = observe_inputs(model, calibration->tokens, {}, execution);
  const SiteStatistics inputs = observe_inputs(model, windows.tokens, request, execution);
  std::vector<InputRow> rows = input_rows(*model, inputs, options.formats);
  describe_inputs(rows, options.formats, result);
  result.tables = {{"activations", invocation_of(options), input_table(std::move(rows))}};
  if (context.wants_figures)
    result.figures =
        activations_figures(*model, inputs, options.formats,
                            title_of(model->catalog()) + " · " + windows.description(), context.colours);
  return result;
}

double activations_seconds(const ActivationsOptions& options,
                           const std::shared_ptr<const TensorSource>& source) {
  const Count windows = options.text.windows + (options.calibration.text ? options.calibration.windows : 0);
  const LanguageModel model = load_language_model(source, options.text.context);
  return estimated_seconds(model, observing_multiplications(model, windows * options.text.context),
                           options.text.windows);
}

}  // namespace quantscope
