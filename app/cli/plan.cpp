#include "app/cli/common_options.h"
#include "app/cli/output.h"
#include "engine/analyses/files_behind.h"
#include "engine/analyses/plan/plan_report.h"
#include "engine/core/quantities.h"
#include "engine/core/text.h"

namespace quantscope::cli {
namespace {

void make_plan(const Arguments& arguments) {
  arguments.refuse_together("--bits", {"--size"});
  const std::optional<double> bits = arguments.number("--bits");
  if (!bits && !arguments.has("--size")) throw UsageError("give a budget, with --bits or --size");
  if (bits && *bits <= 0) throw UsageError("--bits must be above 0, not '" + arguments.text("--bits") + "'");
  const Count size = bits ? 0 : parse_byte_size(arguments.text("--size"));
  const auto source = source_from(arguments);
  const Catalog& catalog = source->catalog();
  PlanSettings settings = plan_settings(catalog, arguments.text("--runtime", default_runtime(catalog)),
                                        arguments.all("--format"));
  for (const std::string& rule : arguments.all("--rule")) settings.rules.push_back(PlanRule::parse(rule));
  settings.ties = arguments.all("--tie");
  const GridRequest options{.formats = settings.formats(),
                            .rules = rules_from(arguments),
                            .importance = importance_from(arguments, catalog)};
  const Paths inputs = files_behind(catalog, options.formats, options.importance.get());
  const Output output(arguments, inputs);
  if (arguments.has("--output")) {
    check_writable(arguments.text("--output"), inputs);
    refuse_same_file(arguments, "--csv", "--output");
  }
  const auto solve = [&](ErrorGrid grid) {
    const Planner planner(std::move(grid), settings);
    return planner.solve(bits ? planner.bytes_for(*bits) : size);
  };
  solve(unmeasured_grid(source, options));  // sizes and rules can fail without the wait

  const Plan plan =
      solve(measure_grid(source, options, *execution_from(arguments, grid_work(catalog, options))));
  if (arguments.has("--output")) save_file(plan_text(plan), arguments.text("--output"), inputs);
  output.write(plan_table(plan));
  const std::string finding = (catalog.synthetic ? "Synthetic data. " : "") + plan_finding(plan);
  output.remark(finding);
  if (arguments.has("--csv")) print_notes({finding});
  output.note(plan_notes(plan));
}

}  // namespace

Command plan_command() {
  using enum Parameter::Kind;
  return {"plan",
          "Choose a format for each tensor, for the least cost within a size",
          {source_parameters(),
           {{"--bits", value, "B", "The budget, in bits per weight with everything counted"},
            {"--size", value, "BYTES", "The budget, such as 70000000, 70MB or 4GiB"},
            {"--runtime", value, "NAME",
             "Choose among its formats: " + join_as_prose(runtime_names(), "or") +
                 ". Default: llama.cpp for GGUF, or else all",
             runtime_names()},
            {"--format", repeated, "SPEC", "Choose among these instead; keep is one. May repeat"},
            importance_parameter(),
            {"--rule", repeated, "GLOB=SPEC",
             "Give the tensors that match this format, or keep or ignore them; the last match wins"},
            {"--tie", repeated, "GLOB,...",
             "The tensors that match share a format. Also: @experts, @embeddings. May repeat"},
            {"--output", value, "FILE", "Write the plan as JSON, for export"},
            keep_parameter()},
           selection_parameters(),
           layout_parameters(),
           engine_parameters(),
           output_parameters()},
          {"sample --bits 5 --runtime bitsandbytes --rule 'embed.*=int8:block=row'",
           "hf:openai-community/gpt2 --size 70MB --importance importance.safetensors --output plan.json"},
          make_plan};
}

}  // namespace quantscope::cli
