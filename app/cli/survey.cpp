#include "engine/analyses/formats/survey.h"

#include "app/cli/common_options.h"
#include "app/cli/output.h"
#include "engine/analyses/files_behind.h"
#include "engine/analyses/model/findings.h"
#include "engine/checkpoints/load_format.h"
#include "engine/formats/registry.h"

namespace quantscope::cli {
namespace {

void survey_formats(const Arguments& arguments) {
  arguments.refuse_together("--tensor", {"--include", "--exclude", "--keep"});
  std::vector<std::string> specs = arguments.all("--format", surveyed_format_specs());
  std::ranges::copy(arguments.all("--also"), std::back_inserter(specs));
  GridRequest options{.formats = load_formats(specs), .rules = rules_from(arguments)};
  const auto source = source_from(arguments);
  if (arguments.has("--tensor")) options.tensor = tensor_from(arguments, source->catalog());
  options.importance = importance_from(arguments, source->catalog());
  const Output output(arguments, files_behind(source->catalog(), options.formats, options.importance.get()));
  const Survey survey = survey_of(
      measure_grid(source, options, *execution_from(arguments, grid_work(source->catalog(), options))),
      arguments.has("--common"));
  output.write(survey_table(survey));
  output.remark((source->catalog().synthetic ? "Synthetic data. " : "") + survey_finding(survey) + " " +
                kProxyCaveat);
  output.note(survey.notes);
}

}  // namespace

Command survey_command() {
  using enum Parameter::Kind;
  return {
      "survey",
      "Rank formats by their error against their true size",
      {source_parameters(),
       {{"--format", repeated, "SPEC", "May repeat. Default: every format, with its usual options"},
        {"--also", repeated, "SPEC", "A format besides those; may repeat"},
        {"--tensor", value, "NAME", "Only this tensor"},
        {"--common", flag, "", "Only the tensors that every format holds"},
        importance_parameter(),
        keep_parameter()},
       selection_parameters(),
       layout_parameters(),
       engine_parameters(),
       output_parameters()},
      {"hf:openai-community/gpt2", "sample --common --also codebook:levels=-1,-0.3,0.3,1 --csv formats.csv"},
      survey_formats};
}

}  // namespace quantscope::cli
