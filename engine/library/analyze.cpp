#include "quantscope/analyze.h"

#include "engine/analyses/model/analyze_command.h"
#include "engine/checkpoints/load_format.h"
#include "engine/core/checks.h"

namespace quantscope {
namespace {

AnalyzedTensor row_of(const TensorResult& tensor, std::size_t format, const std::string& spec) {
  const FormatResult& result = tensor.formats[format];
  const ErrorMetrics metrics = result.metrics.value_or(ErrorMetrics());
  return {.tensor = tensor.info->name,
          .format = spec,
          .status = tensor.status(format),
          .shape = tensor.info->shape,
          .elements = tensor.info->elements,
          .bytes = result.bytes,
          .kept = tensor.selected.kept,
          .mse = metrics.mse(),
          .max_abs_error = metrics.max_abs_error(),
          .sqnr_db = metrics.sqnr_db(),
          .weighted_sqnr_db = result.weighted ? std::optional(result.weighted->sqnr_db()) : std::nullopt};
}

}  // namespace

Analysis analyze(const std::string& source, const AnalyzeOptions& options) {
  require_within("threads", options.threads, 0, kMostThreads);
  AnalysisOptions wanted;
  if (!options.formats.empty()) wanted.formats = load_formats(options.formats);
  wanted.rules = {options.include, options.exclude, options.keep};
  for (const std::string& rule : options.axes) wanted.rules.axes.push_back(AxisRule::parse(rule));
  if (!options.importance.empty()) wanted.importance = {options.importance};
  wanted.engine = {options.backend, static_cast<Count>(options.threads)};
  Context context;
  context.control.stop = options.stop;
  context.source({source}, 0);
  const ModelResult result = measure_model(wanted, {wanted.formats.begin(), wanted.formats.end()}, context);

  Analysis analysis{.notes = texts_of(context.completed({.notes = result.notes}).notes),
                    .backend = result.backend};
  for (const auto& tensor : result.tensors) {
    for (std::size_t i = 0; i < result.candidates.size(); ++i)
      analysis.rows.push_back(row_of(*tensor, i, result.candidates[i].label()));
  }
  return analysis;
}

}  // namespace quantscope
