#include "engine/analyses/gradients/train_command.h"

#include "engine/analyses/gradients/ste_training_report.h"
#include "engine/analyses/quality/run_setup.h"
#include "engine/core/text.h"
#include "engine/devices/backend_choice.h"

namespace quantscope {
namespace {

bool trains_on_text(const TrainingOptions& options) {
  const std::string given = options.text.first_given();
  if (options.problem == "digits" && !given.empty())
    throw UsageError(given + " goes with --problem text, and not with the digits");
  return options.problem == "text" || !given.empty();
}

std::optional<SteSettings> activation_settings(const TrainingOptions& options, bool is_text) {
  if (!options.activation_bits && !options.activation_quantizer) return std::nullopt;
  // Pixels and the outputs of a ReLU are never negative.
  const GridSpec quantizer = options.activation_quantizer.value_or(
      GridSpec{is_text ? GridKind::integer : GridKind::unsigned_integer});
  if (quantizer.format) require_activation_format(*quantizer.format);
  return SteSettings{.bits = options.activation_bits.value_or(kMostBits),
                     .delta = options.settings.delta,
                     .quantizer = quantizer};
}

Execution& start_training(const TrainingOptions& options, const TrainingRequest& request, Context& context) {
  Work work;
  for (const GridSpec& grid :
       {request.settings.quantizer, request.activations.value_or(SteSettings()).quantizer}) {
    if (!grid.format) continue;
    context.protect(std::vector{*grid.format});
    work.lacks_kernel = "training with a format";
  }
  if (request.text) work.lacks_kernel = "training a transformer";
  return context.start(options.engine, work);
}

}  // namespace

OptionFields TrainingOptions::fields() {
  return OptionFields{option(problem, "problem", "digits|text",
                             "What to train on. Default: digits, or text if a model or a text is given")
                          .one_of({"digits", "text"})} +
         text.fields() +
         shared_fields("the first seven on digits, and on text lsq-paper, or standard for a format", "Start",
                       std::string("The step at which all matrices start. ") + kStepFromValues) +
         OptionFields{
             option(
                 step_policy, "scale-rule", "RULE",
                 "What becomes of the steps. own (the default): each estimator decides. The others are alike "
                 "for all. "
                 "fixed: they stay. learned: by lsq-paper's gradient. tracked: from mean|x| at every update")
                 .one_of(kStepPolicyNames)
                 .shown_as("Steps are",
                           "own: an estimator learns its steps if it has a gradient for them.\nfixed: they "
                           "stay at their start.\n"
                           "learned: all follow the gradient of lsq-paper.\ntracked: they come from mean|x| "
                           "at every update."),
             option(step_pace, "scale-pace", "X",
                    "The learning rate of the steps, as a multiple of the weights' (default 1)")
                 .shown_as("Their pace", "The learning rate of the steps, as a multiple of the weights'"),
             option(activation_bits, "activation-bits", "B",
                    "Quantize the input of each matrix too, to 2 to 8 bits")
                 .within(kLeastBits, kMostBits)
                 .shown_as("Input bits", "Quantizes the input of each matrix too, to 2 to 8 bits"),
             option(activation_quantizer, "activation-quantizer", "Q",
                    "The quantizer of those inputs. Default: int, or unsigned on digits")
                 .shown_as("Inputs as",
                           "The quantizer of the matrices' inputs. Any format's spec can be typed."),
             delta_field(),
             option(steps, "steps", "N", "Updates (default 1500 on digits, 600 on text, 20 for a model)")
                 .shown_as("Updates"),
             option(seeds, "seeds", "K", "Runs of each estimator (default 1)")
                 .shown_as("Seeds", "Runs of each estimator. The bands span them."),
             seed_field(seed, "The first of those seeds (default 0)"),
             option(rate, "lr", "X",
                    "Adam's learning rate (default 0.001 on digits, 0.003 on text, 5e-5 for a model)")
                 .shown_as("Rate"),
             record_field(record_every),
             summary_field(summary, "Only the last row of each run"),
             option(by, "by", "layer|place",
                    "At the end, a row for each layer, or for each place between two levels")
                 .one_of({"layer", "place"})
                 .without({"summary"})
                 .incidental()} +
         engine.fields();
}

Estimators TrainingOptions::usual_estimators() const {
  return parse_estimators(trains_on_text(*this) ? Words{settings.quantizer.format ? "standard" : "lsq-paper"}
                                                : Words());
}

void TrainingOptions::settle() {
  estimators.names = names_of(chosen(usual_estimators()));
  problem = trains_on_text(*this) ? "text" : "digits";
}

Result training_result(const TrainingResult& training, const Invocation& command) {
  Result result{.finding = training_finding(training),
                .warnings = training.text ? training.text->warnings : Notices(),
                .notes = training.text ? training.text->notes : Notices{{NoticeKind::credit, kDigitsCredit}},
                .figures = training_figures(training),
                .backend = training.backend,
                .extent = counted(training.runs.size() - training.runs_of(kRoundedBaseline).size(), "run"),
                .is_partial = training.steps_done < training.steps};
  add_tables_with_summary(result, with_argument(command, "by", ""), "training", training_table(training),
                          training_summary_table(training));
  if (training.is_from_version_1()) return result;
  const Invocation plain = with_argument(command, "summary", "");
  result.tables.push_back(
      {"training-by-layer", with_argument(plain, "by", "layer"), training_layer_table(training)});
  result.tables.push_back(
      {"training-by-place", with_argument(plain, "by", "place"), training_place_table(training)});
  if (command.arguments.contains("by")) result.lead_with("training-by-" + command.arguments.at("by").front());
  return result;
}

Result run_ste_train(const TrainingOptions& options, Context& context) {
  const bool is_text = trains_on_text(options);
  TrainingRequest request{
      .estimators = options.chosen(options.usual_estimators()),
      .settings = options.settings,
      .seeds = options.seeds,
      .first_seed = options.seed,
      .policy = static_cast<StepPolicy>(std::ranges::find(kStepPolicyNames, options.step_policy) -
                                        kStepPolicyNames.begin()),
      .activations = activation_settings(options, is_text),
      .record_every = options.record_every,
      .step_pace = options.step_pace};
  if (is_text) request.text = std::make_shared<const TextTraining>(options.text.prepare(context));
  request.steps = options.steps.value_or(is_text ? request.text->usual_steps : request.steps);
  request.rate = options.rate.value_or(is_text ? request.text->usual_rate : request.rate);
  const Invocation command = invocation_of(options);
  const auto report = [&](const TrainingResult& training) {
    Result result = training_result(training, command);
    append(result.warnings, options.unused_step_warnings());
    if (std::ranges::any_of(training.runs, &TrainingRun::step_collapsed))
      result.warnings.emplace_back(
          "A learned step can collapse when the learning rate is near its size. Try a pace of 0.1 or less "
          "for the steps.");
    if (options.settings.quantizer.format)
      result.notes.emplace_back("A code also flips when the format chooses another scale for its block.");
    if (options.settings.quantizer.kind == GridKind::stochastic)
      result.notes.emplace_back("Random draws alone flip many weights, and count as oscillation.");
    return result;
  };
  request.on_progress = [&](const TrainingResult& so_far) {
    if (so_far.steps_done < so_far.steps) context.publish([&] { return report(so_far); });
  };
  return report(train_estimators(request, start_training(options, request, context)));
}

}  // namespace quantscope
