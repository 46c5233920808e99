#include <fmt/core.h>

#include "app/cli/common_options.h"
#include "app/cli/output.h"
#include "engine/analyses/gradients/ste_curves.h"
#include "engine/analyses/gradients/ste_probe.h"
#include "engine/analyses/gradients/ste_training.h"
#include "engine/analyses/gradients/step_learning.h"
#include "engine/checkpoints/open_source.h"
#include "engine/core/text.h"
#include "engine/workspace/saved_run.h"

namespace quantscope::cli {
namespace {

std::vector<Parameter> estimator_parameters(const std::string& by_default, const std::string& step_help) {
  std::vector<std::string> names;
  for (const Estimator& estimator : estimator_registry()) names.push_back(estimator.name);
  return {{"--estimator", Parameter::Kind::repeated, "NAME",
           join(names, ", ") + "; lsq and ewgs select both forms. May repeat. Default: " + by_default},
          {"--bits", Parameter::Kind::value, "B", "From 2 to 8 (default 3)"},
          {"--scale", Parameter::Kind::value, "S", step_help}};
}

Parameter delta_parameter() {
  return {"--delta", Parameter::Kind::value, "X",
          "How strongly ewgs-paper scales the gradient (default 0.2)"};
}

Parameter sigma_parameter() {
  return {"--sigma", Parameter::Kind::value, "X",
          "The noise on x under the smoothed derivative (default: half a step)"};
}

SteSettings settings_from(const Arguments& arguments) {
  SteSettings settings{.step = arguments.number("--scale"), .sigma = arguments.number("--sigma")};
  settings.bits =
      static_cast<std::int64_t>(arguments.count("--bits", kLeastBits, kMostBits).value_or(settings.bits));
  settings.delta = arguments.number("--delta").value_or(settings.delta);
  settings.check();
  return settings;
}

std::optional<std::size_t> named_tensor(const Arguments& arguments, const Catalog& catalog) {
  arguments.refuse_together("--tensor", {"--include", "--exclude"});
  return arguments.has("--tensor") ? std::optional(catalog.index_of(arguments.text("--tensor")))
                                   : std::nullopt;
}

void print_curves(const Arguments& arguments) {
  arguments.refuse_together("--at", {"--from", "--to", "--points"});
  const CurveRequest options{parse_estimators(arguments.all("--estimator")), settings_from(arguments),
                             arguments.number("--upstream").value_or(1)};
  const Interval whole = default_curve_range(options);
  const std::vector<double> points =
      arguments.has("--at") ? arguments.numbers("--at")
                            : even_points({arguments.number("--from").value_or(whole.low),
                                           arguments.number("--to").value_or(whole.high)},
                                          arguments.count("--points").value_or(kDefaultCurvePoints));
  const Output output(arguments, {});
  output.write(curve_table(options, points));
  output.remark(curve_finding(options));
}

Upstream upstream_from(const Arguments& arguments) {
  arguments.refuse_together("--upstream", {"--upstream-file"});
  if (arguments.has("--upstream-file"))
    return open_source(arguments.text("--upstream-file"), seed_from(arguments));
  const std::string typed = lower_case(trim(arguments.text("--upstream", "ones")));
  if (typed == "random") return RandomUpstream{seed_from(arguments)};
  const std::optional<double> constant = typed == "ones" ? 1 : parse_finite(typed);
  if (!constant)
    throw UsageError(
        fmt::format("--upstream must be a number or random, not '{}'", arguments.text("--upstream")));
  return *constant;
}

void probe(const Arguments& arguments) {
  const auto source = source_from(arguments);
  const ProbeRequest options{parse_estimators(arguments.all("--estimator")), settings_from(arguments),
                             upstream_from(arguments), rules_from(arguments),
                             named_tensor(arguments, source->catalog())};
  const Output output(arguments, probe_inputs(*source, options.upstream));
  const ProbeResult result = probe_source(source, options, *execution_from(arguments, {}));
  output.write(arguments.has("--summary") ? probe_summary_table(result) : probe_table(result));
  output.remark((source->catalog().synthetic ? "Synthetic data. " : "") + probe_finding(result));
  output.note(result.notes);
}

void learn(const Arguments& arguments) {
  const auto source = source_from(arguments);
  LearningRequest options{.estimators = arguments.has("--estimator")
                                            ? parse_estimators(arguments.all("--estimator"))
                                            : learning_estimators(),
                          .settings = settings_from(arguments),
                          .rate = arguments.number("--lr"),
                          .rules = rules_from(arguments),
                          .tensor = named_tensor(arguments, source->catalog())};
  options.steps = arguments.count("--steps").value_or(options.steps);
  options.floor = arguments.number("--floor").value_or(options.floor);
  const Output output(arguments, source->catalog().files);
  const LearningResult result = learn_steps(source, options, *execution_from(arguments, {}));
  output.write(learning_table(result));
  output.remark(learning_finding(result));
  output.note(result.notes);
}

void train(const Arguments& arguments) {
  TrainingRequest options{.estimators = parse_estimators(arguments.all("--estimator")),
                          .settings = settings_from(arguments),
                          .first_seed = seed_from(arguments)};
  options.steps = arguments.count("--steps").value_or(options.steps);
  options.seeds = arguments.count("--seeds").value_or(options.seeds);
  options.rate = arguments.number("--lr").value_or(options.rate);
  const Output output(arguments, {});
  const TrainingResult result = train_digits(options, *execution_from(arguments, {}));
  output.write(arguments.has("--summary") ? training_summary_table(result) : training_table(result));
  arguments.outcome().run = std::make_shared<const SavedRun>(SavedRun{result});
  output.remark(training_finding(result));
  output.remark(kDigitsCredit);
}

}  // namespace

Command ste_command() {
  using enum Parameter::Kind;
  const std::string from_values = "Default: 2 mean|x| / sqrt(Qp) of each tensor";
  const std::vector<Parameter> which_tensors = {
      {"--tensor", value, "NAME", "This tensor alone"},
      {"--no-presets", flag, "", "Ignore the rules that the model's config.json implies"}};
  const Command curve{
      "curve",
      "The forward staircase and both gradients, as functions of x",
      {estimator_parameters("all", "The step (default 1)"),
       {{"--upstream", value, "G", "The upstream gradient (default 1)"},
        delta_parameter(),
        sigma_parameter(),
        {"--at", repeated, "X", "This x; may repeat"},
        {"--from", value, "X", "The first x of an even range. Default: a step or more below the codes"},
        {"--to", value, "X", "Its last x"},
        {"--points", value, "N", "Its number of points (default 201)"}},
       output_parameters()},
      {"--estimator lsq --at -4 --at 1.5 --at 3", "--bits 2 --scale 0.5 --from -2 --to 2 --csv curves.csv"},
      print_curves};
  const Command probing{
      "probe",
      "How much of each tensor gets no gradient, and how good the rest is",
      {source_parameters(),
       estimator_parameters("all", "The step. " + from_values),
       {{"--upstream", value, "G|random",
         "The upstream gradient: a constant (default 1), or standard normal values"},
        {"--upstream-file", value, "FILE",
         "Or a file with a tensor of the same name and shape for each tensor"},
        delta_parameter(),
        sigma_parameter(),
        {"--summary", flag, "", "Totals for each estimator, instead of a row for each tensor"},
        keep_parameter()},
       which_tensors,
       selection_parameters(),
       engine_parameters(),
       output_parameters()},
      {"hf:openai-community/gpt2 --bits 4 --summary",
       "sample --estimator lsq --upstream random --csv probe.csv"},
      probe};
  const Command learning{
      "learn",
      "Descend on each tensor's step under squared error",
      {source_parameters(),
       estimator_parameters("lsq", "The step to start from. " + from_values),
       {{"--steps", value, "N", "Updates (default 100)"},
        {"--lr", value, "X",
         "The learning rate. Default: 0.2, over the factor of the estimator's step gradient"},
        {"--floor", value, "X", "The least step (default 1e-8)"}},
       which_tensors,
       selection_parameters(),
       engine_parameters(),
       output_parameters()},
      {"random:normal:512x512 --bits 4", "sample --tensor embed.weight --estimator lsq-paper --csv path.csv"},
      learn};
  const Command training{
      "train",
      "Train a small network on handwritten digits, with each estimator",
      {estimator_parameters("all", "The step at which both matrices start. " + from_values),
       {delta_parameter(),
        {"--steps", value, "N", "Batches of 64 (default 1500)"},
        {"--seeds", value, "K", "Runs of each estimator (default 1)"},
        {"--seed", value, "N", "The first of those seeds (default 0)"},
        {"--lr", value, "X", "Adam's learning rate (default 0.001)"},
        {"--summary", flag, "", "Only the last row of each run"}},
       engine_parameters(),
       output_parameters()},
      {"--bits 2 --seeds 3 --summary", "--estimator lsq-paper --estimator ewgs --seeds 5 --csv training.csv"},
      train};
  return {.name = "ste",
          .summary = "Straight-through estimators: curve, probe, learn or train",
          .examples = {"curve --estimator lsq", "probe sample --summary", "train --help"},
          .commands = {curve, probing, learning, training}};
}

}  // namespace quantscope::cli
