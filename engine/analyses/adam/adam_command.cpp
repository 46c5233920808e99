#include "engine/analyses/adam/adam_command.h"

#include <fmt/core.h>

#include "engine/analyses/adam/adam_figures.h"
#include "engine/analyses/adam/tensor_groups.h"
#include "engine/core/quantities.h"
#include "engine/core/text.h"
#include "engine/io/numpy/npy.h"
#include "engine/training/problems/digits.h"

namespace quantscope {
namespace {

OptionField epsilon_field(double& epsilon) {
  return option(epsilon, "eps", "X", "Default: 1e-8")
      .shown_as("ε", "Added to the root of v in the update m/(√v + ε)");
}

AdamRequest adam_request(const AdamOptions& options, Context& context) {
  AdamOptions settled = options;
  settled.settle();
  settled.settings.rate = *settled.rate;
  AdamRequest request{.problem = &options.chosen_problem(),
                      .optimizers = options.optimizers,
                      .settings = settled.settings,
                      .sizes = options.sizes,
                      .steps = options.steps,
                      .seeds = options.seeds,
                      .first_seed = options.seed,
                      .noise = options.noise,
                      .wants_times = options.summary || context.wants_figures,
                      .wants_picture = context.wants_figures,
                      .wants_last_parameters = options.output.has_value(),
                      .record_every = options.record_every,
                      .pictured = options.moments};
  if (request.problem->is_text()) {
    if (options.tensor || options.output || options.gradients)
      throw UsageError("--tensor, --gradients and --output do not go with --problem text");
    settled.text.model = options.source;
    request.text = std::make_shared<const TextTraining>(settled.text.prepare(context));
    return request;
  }
  if (const std::string given = options.text.first_given(); !given.empty())
    throw UsageError(given + " goes with --problem text");
  if (options.tensor && !options.source) throw UsageError("--tensor needs a SOURCE");
  if (options.source) {
    const auto source = context.source(*options.source, options.seed);
    request.start = {source, chosen_tensor(source->catalog(), options.tensor)};
  }
  if (options.gradients)
    request.gradients = only_tensor_of(context.side_source(*options.gradients, options.seed));
  if (options.output) {
    if (options.optimizers.size() != 1 || options.seeds != 1 || !options.source)
      throw UsageError("--output takes a SOURCE, one --optimizer and one seed");
    check_writable(*options.output, context.inputs(), is_saved_npy);
    if (options.output == "-") throw UsageError("--output needs the name of a file");
  }
  return request;
}

void add_group_tables(const AdamResult& adam, const Invocation& command, Result& result) {
  for (std::size_t i = 0; i < kTensorGroupings.size(); ++i) {
    const std::string& by = kTensorGroupings[i];
    const bool is_asked = command.arguments.contains("by") && command.arguments.at("by").front() == by;
    if (!is_asked && adam.sizes.front().tensor_names.size() < 2) continue;
    result.tables.push_back({"adam-by-" + by, with_argument(with_argument(command, "summary", ""), "by", by),
                             tensor_group_table(adam, static_cast<TensorGrouping>(i))});
    if (is_asked) result.lead_with("adam-by-" + by);
  }
}

// Offers the moments of every tensor. A problem of several tensors has only one size.
FigureMenu moments_menu(const AdamResult& adam) {
  if (adam.sizes.front().pictures.size() < 2) return {};
  return {adam.sizes.front().tensor_names,
          [kept = std::make_shared<const AdamResult>(adam)](std::size_t tensor) {
            return tensor_moment_figures(*kept, kept->sizes.front(), tensor);
          }};
}

}  // namespace

const ProblemEntry& AdamOptions::chosen_problem() const {
  return problem_named(problem.value_or(
      !text.first_given().empty() ? "text" : implied_problem(source.has_value(), gradients.has_value())));
}

void AdamOptions::settle() {
  problem = chosen_problem().name;
  rate = rate.value_or(chosen_problem().is_text() ? usual_text_training(source.has_value()).usual_rate
                                                  : AdamSettings().rate);
}

OptionFields AdamOptions::fields() {
  OptionFields of_text = text.fields();
  of_text.erase(of_text.begin());
  Words problems;
  for (const ProblemEntry& entry : problem_registry()) problems.push_back(entry.name);
  return OptionFields{
             positional(source, "source",
                        "The tensor that quadratic or replay starts from, or for text a model to fine-tune")
                 .links(kSourceLink),
             option(tensor, "tensor", "NAME", "Needed unless the source has only one"),
             option(problem, "problem", "NAME",
                    join_as_prose(problems, "or") + ". Default: fixed, or what the files given imply")
                 .one_of(problems)
                 .shown_as("Problem", "What the optimizers are compared on"),
             optimizer_field(optimizers, "the first four"),
             option(sizes, "params", "N", "Such as 50000 or 4M; may repeat. Default: the problem's own")
                 .parsed_by(parse_parameter_count)
                 .shown_as("Parameters", "One or more sizes, such as 50k, 4M"),
             option(steps, "steps", "N", "Default: the problem's own")
                 .shown_as("Updates", "Left empty, the problem's own number"),
             option(seeds, "seeds", "K", "Runs of each optimizer (default 1)")
                 .shown_as("Seeds", "Runs of each optimizer. The bands span them."),
             seed_field(seed, "The first of those seeds (default 0)"),
             option(rate, "lr", "X",
                    "The learning rate (default 0.001, or 0.003 on text, or 5e-5 for a model)")
                 .shown_as("Rate"),
             option(settings.beta1, "beta1", "X", "Default: 0.9")
                 .shown_as("β₁", "How much of m a step keeps"),
             option(settings.beta2, "beta2", "X", "Default: 0.999")
                 .shown_as("β₂", "How much of v a step keeps"),
             epsilon_field(settings.epsilon),
             option(settings.decay, "weight-decay", "X", "Decoupled, as in AdamW (default 0)")
                 .shown_as("Decay", "Decoupled weight decay, as in AdamW"),
             option(noise, "noise", "X", "The deviation of quadratic's noise (default 0.01)")
                 .shown_as("Noise"),
             option(gradients, "gradients", "FILE", "For replay: a [steps, n] tensor"),
             option(output, "output", "FILE.npy", "Save the last parameters of the one optimizer given")
                 .writes(),
             summary_field(summary, "A row for each run, with its bytes and its time per step"),
             option(by, "by", "tensor|layer|role", "At the end, the drift and the lost v of each")
                 .one_of(kTensorGroupings)
                 .without({"summary"})
                 .incidental(),
             option(moments, "moments", "NAME",
                    "The tensor whose moments a workspace's charts show. Default: the largest")
                 .incidental(),
             record_field(record_every)} +
         of_text + engine.fields();
}

OptionFields StateOptions::fields() {
  return OptionFields{positional(source, "source", "It has tensors named NAME.exp_avg and NAME.exp_avg_sq")
                          .links(kSourceLink),
                      optimizer_field(optimizers, "adam8-linear, adam8 and adam8-safe"),
                      epsilon_field(epsilon),
                      summary_field(summary, "A row for each optimizer, with its verdict")} +
         selection_fields(rules) + engine.fields();
}

Result adam_result(const AdamResult& adam, const Invocation& command) {
  Result result{.backend = adam.backend, .is_partial = !adam.is_complete};
  Words paragraphs;
  Count runs = 0;
  for (const SizeComparison& size : adam.sizes) {
    const Words verdicts = adam_verdicts(adam, size);
    const std::string subject =
        adam.text ? fmt::format("{}, with losses in {}", adam.text->subject, adam.text->unit) : "";
    paragraphs.push_back(fmt::format(
        "{}:\n  {}", adam.text ? subject : "At " + with_thousands(size.parameters) + " parameters",
        join(verdicts, "\n  ")));
    append(result.warnings, unmatched_keep_warnings(adam.optimizers, size.tensor_names));
    runs += size.runs.size() / adam.optimizers.size() * adam.shown_optimizers;
    for (Figure& figure : adam_figures(adam, size)) {
      figure.group = std::to_string(size.parameters);
      figure.finding = (adam.text ? subject + ":\n" : "") + join(verdicts, "\n");
      result.figures.push_back(std::move(figure));
    }
  }
  result.finding = join(paragraphs, "\n\n");
  result.extent = counted(runs, "run");
  if (adam.problem->name == "digits") result.notes.emplace_back(NoticeKind::credit, kDigitsCredit);
  if (adam.text) {
    append(result.warnings, adam.text->warnings);
    append(result.notes, adam.text->notes);
    result.notes.emplace_back(
        fmt::format("The verdicts rest on {} and {}, and a longer run may show more. In a long run, any "
                    "small change makes a transformer drift by about 1.",
                    counted(adam.steps, "update"), counted(runs / adam.shown_optimizers, "seed")));
  }
  const Invocation named = with_argument(command, "problem", adam.problem->name);
  add_tables_with_summary(result, with_argument(named, "by", ""), "adam", adam_table(adam),
                          adam_summary_table(adam));
  add_group_tables(adam, named, result);
  result.more_figures = moments_menu(adam);
  return result;
}

Result run_adam(const AdamOptions& options, Context& context) {
  AdamRequest request = adam_request(options, context);
  const Invocation command =
      with_argument(invocation_of(options), "tensor", request.start ? request.start->info().name : "");
  request.on_progress = [&](const AdamResult& so_far) {
    context.publish([&] { return adam_result(so_far, command); });
  };
  const AdamResult adam = compare_optimizers(
      request, context.start(options.engine, {.lacks_kernel = request.text ? "training a transformer" : ""}));
  Result result = adam_result(adam, command);
  if (!options.output) return result;
  save_npy(*adam.last_parameters, request.start->info().shape, *options.output, context.inputs());
  if (const std::optional<Count> step = adam.sizes[0].runs[0].first_nonfinite_step)
    result.notes.emplace_back(
        fmt::format("The saved parameters are those of step {}, where they ceased to be finite.", *step));
  return result;
}

std::vector<Figure> state_figures(const MomentPair& pair, const StateOptions& options, Context& context) {
  const TensorSource& source = *context.open.source;
  std::vector<Figure> figures =
      moment_figures(picture_of_pair(source, pair, options.optimizers, context.start(options.engine)),
                     "adam-state", title_of(source.catalog()) + " · " + printable(pair.name));
  for (Figure& figure : figures) figure.group = pair.name;
  return figures;
}

Result run_adam_state(const StateOptions& options, Context& context) {
  if (!options.source) throw UsageError("give the SOURCE that holds the optimizer's state");
  const auto source = context.source(*options.source, 0);
  const StateResult state = analyze_state(source, {options.optimizers, options.epsilon, options.rules},
                                          context.start(options.engine));
  Result result{.finding = join(state_findings(state), "\n"),
                .warnings = state_warnings(state),
                .notes = source->catalog().notes,
                .extent = counted(state.pairs.size(), "pair")};
  result.notes.emplace_back("Each moment is encoded once. In training the errors add up over the steps.");
  add_tables_with_summary(result, invocation_of(options), "adam-state", state_table(state),
                          state_summary_table(state));
  const auto highest_risk = [](const PairResult& pair) {
    std::optional<double> highest;
    for (std::size_t i = 0; i < pair.sums.size(); ++i) highest = std::max(highest, pair.risk(i));
    return highest;
  };
  if (context.wants_figures)
    result.figures =
        state_figures(std::ranges::max_element(state.pairs, {}, highest_risk)->pair, options, context);
  return result;
}

}  // namespace quantscope
