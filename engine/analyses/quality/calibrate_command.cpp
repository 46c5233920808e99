#include "engine/analyses/quality/calibrate_command.h"

#include <fmt/format.h>

#include "engine/analyses/quality/run_setup.h"
#include "engine/calibration/importance_writer.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

Notices idle_expert_warnings(const LanguageModel& model, const SiteStatistics& inputs) {
  Count idle = 0;
  for (const auto& [weight, place] : model.places) {
    if (weight.role == WeightRole::expert_down && !weight.is_bias && !inputs.contains({weight})) ++idle;
  }
  if (idle == 0) return {};
  return {fmt::format("No token reached {}, so the file does not cover those. Use more text.",
                      counted(idle, "expert"))};
}

}  // namespace

OptionFields CalibrateOptions::fields() {
  OptionFields own = calibration.fields("The text, or its token ids as .npy. Default: the built-in text");
  own[0].without({"text", "tokens"});
  own[1].without({"windows"});
  own.push_back(
      option(output, "output", "FILE", "An importance file, or llama.cpp's imatrix if the name ends in .gguf")
          .writes());
  return model_fields(model) + own + text.fields() + engine.fields();
}

Result run_calibrate(const CalibrateOptions& options, Context& context) {
  if (!options.output) throw UsageError("--output is needed");
  const auto model = std::make_shared<const LanguageModel>(
      load_language_model(context.source(options.model, 0), options.text.context));
  constexpr Count kUsual = CalibrationOptions::kUsualWindows;
  TextOptions text =
      options.calibration.text ? options.calibration.as_text(options.text.context) : options.text;
  text.windows = options.text.windows != kUsual ? options.text.windows : options.calibration.windows;
  const TextWindows windows =
      ModelText(model->catalog(), context)
          .windows(text, model->graph.vocabulary, !text.text && !text.tokens && text.windows == kUsual);
  Execution& execution =
      start_run(context, options.engine, *model, observing_multiplications(*model, windows.tokens.size()));
  OutputFile file(*options.output, context.inputs(), is_importance_file);
  const SiteStatistics inputs = observe_inputs(model, windows.tokens, {}, execution);
  const bool is_imatrix = lower_case(options.output->extension().string()) == ".gguf";
  const Calibration calibration{*model, inputs, windows.tokens, windows.name};
  file.write(is_imatrix ? imatrix_bytes(calibration) : importance_file_bytes(calibration));
  file.commit();
  Result result{.warnings = model->warnings,
                .notes = {fmt::format("Wrote {} to {}, from {}.", is_imatrix ? "an imatrix" : "importance",
                                      options.output->string(), windows.description())},
                .tables = {{"calibrate", invocation_of(options)}}};
  append(result.warnings, idle_expert_warnings(*model, inputs));
  return result;
}

}  // namespace quantscope
