#include "quantscope/analyze.h"

#include "engine/analyses/model/model_analysis.h"
#include "engine/calibration/load_importance.h"
#include "engine/checkpoints/load_format.h"
#include "engine/checkpoints/open_source.h"
#include "engine/core/checks.h"
#include "engine/formats/registry.h"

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
  const auto opened = open_source(source);
  ModelRequest wanted{load_formats(options.formats.empty() ? default_format_specs() : options.formats),
                      {options.include, options.exclude, options.keep}};
  for (const std::string& rule : options.axes) wanted.rules.axes.push_back(AxisRule::parse(rule));
  if (!options.importance.empty())
    wanted.importance = load_importance(options.importance, opened->catalog(), options.stop);
  const BackendChoice choice =
      backends().choose(options.backend, model_work(opened->catalog(), wanted), options.threads);
  Execution execution(*choice.backend, options.threads, {options.stop});
  const ModelResult result = analyze_model(opened, wanted, execution);

  Analysis analysis{.notes = texts_of(result.notes), .backend = result.backend};
  if (!choice.note.empty()) analysis.notes.push_back(choice.note);
  for (const auto& tensor : result.tensors) {
    for (std::size_t i = 0; i < result.formats.size(); ++i)
      analysis.rows.push_back(row_of(*tensor, i, result.formats[i].spec));
  }
  return analysis;
}

}  // namespace quantscope
