#include "app/cli/common_options.h"
#include "app/cli/output.h"
#include "engine/analyses/findings.h"
#include "engine/analyses/summary.h"
#include "engine/core/text.h"
#include "engine/formats/registry.h"

namespace quantscope::cli {
namespace {

Grouping grouping_from(const Arguments& arguments) {
  if (!arguments.has("--group-by")) return Grouping::none;
  return arguments.text("--group-by") == "layer" ? Grouping::layer : Grouping::role;
}

void analyze(const Arguments& arguments) {
  const ModelOptions options{.formats = parse_formats(arguments.all("--format", default_format_specs())),
                             .rules = rules_from(arguments)};
  const auto source = source_from(arguments);
  const Output output(arguments, source->catalog().files);
  const ModelResult result =
      analyze_model(source, options, *execution_from(arguments, model_work(source->catalog(), options)));

  const bool totals = arguments.has("--summary") || arguments.has("--group-by");
  output.write(totals ? summary_table(result, grouping_from(arguments)) : model_table(result));
  const Finding finding = model_finding(result);
  output.remark((source->catalog().synthetic ? "Synthetic data. " : "") + finding.statement + " " +
                kProxyCaveat);
  if (!finding.warning.empty()) output.remark("Warning: " + finding.warning);
  print_notes(result.notes);
}

}  // namespace

Command analyze_command() {
  using enum Parameter::Kind;
  return {
      "analyze",
      "Measure each format's error on each tensor",
      {source_parameters(),
       {{"--format", repeated, "SPEC", "May repeat. Default: " + join(default_format_specs(), ", ")},
        {"--summary", flag, "", "Totals for each format, instead of a row for each tensor"},
        {"--group-by", value, "layer|role", "Totals for each layer or each role", {"layer", "role"}},
        keep_parameter()},
       selection_parameters(),
       layout_parameters(),
       engine_parameters(),
       output_parameters()},
      {"hf:openai-community/gpt2 --summary", "sample --format nf4 --format int8:block=row --csv errors.csv",
       "sample --summary --group-by role --keep 'embed.*'",
       "random:student:1024x1024:df=3 --format nf4:scale=dq"},
      analyze};
}

}  // namespace quantscope::cli
