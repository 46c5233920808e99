#include <fmt/core.h>

#include <algorithm>

#include "app/cli/common_options.h"
#include "app/cli/output.h"
#include "engine/analyses/adam/adam_comparison.h"
#include "engine/analyses/adam/adam_state.h"
#include "engine/checkpoints/open_source.h"
#include "engine/core/error.h"
#include "engine/core/quantities.h"
#include "engine/core/text.h"
#include "engine/io/numpy/npy.h"
#include "engine/workspace/saved_run.h"

namespace quantscope::cli {
namespace {

AdamSettings adam_settings_from(const Arguments& arguments) {
  const AdamSettings usual;
  return {arguments.number("--lr").value_or(usual.rate), arguments.number("--beta1").value_or(usual.beta1),
          arguments.number("--beta2").value_or(usual.beta2),
          arguments.number("--eps").value_or(usual.epsilon),
          arguments.number("--weight-decay").value_or(usual.decay)};
}

AdamRequest adam_options_from(const Arguments& arguments) {
  const char* by_default = implied_problem(arguments.has("SOURCE"), arguments.has("--gradients"));
  AdamRequest options{.problem = &problem_named(arguments.text("--problem", by_default)),
                      .optimizers = parse_optimizers(arguments.all("--optimizer")),
                      .settings = adam_settings_from(arguments),
                      .steps = arguments.count("--steps"),
                      .seeds = arguments.count("--seeds").value_or(1),
                      .first_seed = seed_from(arguments),
                      .noise = arguments.number("--noise"),
                      .wants_times = arguments.has("--summary") || arguments.has("--save"),
                      .wants_picture = arguments.has("--save"),
                      .wants_last_parameters = arguments.has("--output")};
  for (const std::string& typed : arguments.all("--params"))
    options.sizes.push_back(parse_parameter_count(typed));
  if (arguments.has("--tensor") && !arguments.has("SOURCE")) throw UsageError("--tensor needs a SOURCE");
  if (arguments.has("SOURCE")) {
    const auto source = source_from(arguments);
    options.start = {source, tensor_from(arguments, source->catalog())};
  }
  if (arguments.has("--gradients"))
    options.gradients = only_tensor_of(open_source(arguments.text("--gradients"), options.first_seed));
  if (arguments.has("--output") && (options.optimizers.size() != 1 || options.seeds != 1 || !options.start))
    throw UsageError("--output takes a SOURCE, one --optimizer and one seed");
  return options;
}

void compare_adams(const Arguments& arguments) {
  const AdamRequest options = adam_options_from(arguments);
  const Paths inputs = input_files(options);
  const Output output(arguments, inputs);
  if (arguments.has("--output")) {
    check_writable(arguments.text("--output"), inputs);
    if (arguments.text("--output") == "-") throw UsageError("--output needs the name of a file");
    refuse_same_file(arguments, "--output", "--csv");
  }
  const AdamResult result = compare_optimizers(options, *execution_from(arguments, {}));
  arguments.outcome().run = std::make_shared<const SavedRun>(SavedRun{result});
  if (result.last_parameters) {
    save_npy(*result.last_parameters, options.start->info().shape, arguments.text("--output"), inputs);
    if (const std::optional<Count> step = result.sizes[0].runs[0].first_nonfinite_step)
      output.note(
          {fmt::format("The saved parameters are those of step {}, where they ceased to be finite.", *step)});
  }
  output.write(arguments.has("--summary") ? adam_summary_table(result) : adam_table(result));
  for (const SizeComparison& size : result.sizes)
    output.remark(fmt::format("At {} parameters:\n  {}", with_thousands(size.parameters),
                              join(adam_verdicts(result, size), "\n  ")));
  if (options.problem->name == "digits") output.remark(kDigitsCredit);
}

void examine_state(const Arguments& arguments) {
  if (!arguments.has("SOURCE")) throw UsageError("give the SOURCE that holds the optimizer's state");
  StateRequest options{arguments.has("--optimizer") ? parse_optimizers(arguments.all("--optimizer"))
                                                    : coded_optimizers()};
  options.epsilon = arguments.number("--eps").value_or(options.epsilon);
  options.rules = rules_from(arguments);
  const auto source = source_from(arguments);
  const Output output(arguments, source->catalog().files);
  const StateResult result = analyze_state(source, options, *execution_from(arguments, {}));
  output.write(state_table(result));
  output.remark(join(state_findings(result), "\n"));
  output.note(source->catalog().notes);
}

}  // namespace

Command adam_command() {
  using enum Parameter::Kind;
  std::vector<std::string> problems;
  for (const ProblemEntry& problem : problem_registry()) problems.push_back(problem.name);
  const Parameter epsilon{"--eps", value, "X", "Default: 1e-8"};
  const Command state{
      "state",
      "What each codec would do to the moments in a checkpoint",
      {{{"SOURCE", value, "", "It has tensors named NAME.exp_avg and NAME.exp_avg_sq"},
        optimizer_parameter("the three of 8 bits"),
        epsilon},
       selection_parameters(),
       engine_parameters(),
       output_parameters()},
      {"optimizer.safetensors", "optimizer.safetensors --optimizer adam8:block=2048 --csv state.csv"},
      examine_state};
  return {"adam",
          "Compare 32-bit and 8-bit Adam in training; `adam state` examines saved moments",
          {{{"SOURCE", value, "", "The tensor that quadratic or replay starts from"},
            {"--tensor", value, "NAME", "Needed unless the source has only one"},
            {"--problem", value, "NAME",
             join_as_prose(problems, "or") + ". Default: fixed, or what the files given imply", problems},
            optimizer_parameter("all"),
            {"--params", repeated, "N", "Such as 50000 or 4M; may repeat. Default: the problem's own"},
            {"--steps", value, "N", "Default: the problem's own"},
            {"--seeds", value, "K", "Runs of each optimizer (default 1)"},
            {"--seed", value, "N", "The first of those seeds (default 0)"},
            {"--lr", value, "X", "The learning rate (default 0.001)"},
            {"--beta1", value, "X", "Default: 0.9"},
            {"--beta2", value, "X", "Default: 0.999"},
            epsilon,
            {"--weight-decay", value, "X", "Decoupled, as in AdamW (default 0)"},
            {"--noise", value, "X", "The deviation of quadratic's noise (default 0.01)"},
            {"--gradients", value, "FILE", "For replay: a [steps, n] tensor"},
            {"--output", value, "FILE.npy", "Save the last parameters of the one optimizer given"},
            {"--summary", flag, "", "A row for each run, with its bytes and its time per step"}},
           engine_parameters(),
           output_parameters()},
          {"--problem digits --seeds 3 --summary",
           "--problem sparse --optimizer adam8 --optimizer adam8-safe --csv sparse.csv",
           "start.npy --problem replay --gradients gradients.npy --optimizer adam8 --output end.npy",
           "state optimizer.safetensors"},
          compare_adams,
          {state}};
}

}  // namespace quantscope::cli
