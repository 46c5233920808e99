#include "engine/analyses/quality/calibrate_command.h"

#include <fmt/format.h>

#include "engine/analyses/quality/run_setup.h"
#include "engine/calibration/importance_writer.h"
#include "engine/calibration/sensitivities.h"
#include "engine/core/text.h"
#include "engine/model/backward.h"

namespace quantscope {
namespace {

Notices idle_expert_warnings(const LanguageModel& model,
                             const std::function<bool(const WeightId&)>& is_covered) {
  Count idle = 0;
  for (const auto& [weight, place] : model.places) {
    if (weight.role == WeightRole::expert_down && !weight.is_bias && !is_covered(weight)) ++idle;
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
  const bool is_imatrix = lower_case(options.output->extension().string()) == ".gguf";
  const double work =
      (is_imatrix ? observing_multiplications : backward_multiplications)(*model, windows.tokens.size());
  Execution& execution = start_run(context, options.engine, *model, work, {}, !is_imatrix);
  OutputFile file(*options.output, context.inputs(), is_importance_file);
  Notices idle;
  if (is_imatrix) {
    const SiteStatistics inputs = observe_inputs(model, windows.tokens, {}, execution);
    file.write(imatrix_bytes({*model, inputs, windows.tokens, windows.name}));
    idle = idle_expert_warnings(*model, [&](const WeightId& weight) { return inputs.contains({weight}); });
  } else {
    const auto tensors = measure_sensitivities(*model, windows.tokens, execution);
    file.write(importance_file_bytes(model->catalog(), tensors));
    idle = idle_expert_warnings(
        *model, [&](const WeightId& weight) { return tensors.contains(model->places.at(weight).tensor); });
  }
  file.commit();

  Result result{.warnings = model->warnings,
                .notes = {fmt::format("Wrote {} to {}, from {}.", is_imatrix ? "an imatrix" : "importance",
                                      options.output->string(), windows.description())},
                .tables = {{"calibrate", invocation_of(options)}}};
  append(result.warnings, idle);
  return result;
}

}  // namespace quantscope
