#include "app/cli/common_options.h"
#include "app/cli/model_report.h"
#include "engine/checkpoints/load_format.h"
#include "engine/core/text.h"
#include "engine/formats/registry.h"

namespace quantscope::cli {

Command analyze_command() {
  const auto run = [](const Arguments& arguments) {
    const std::vector<Format> formats = load_formats(arguments.all("--format", default_format_specs()));
    report_on_model(arguments, source_from(arguments), formats);
  };
  return {
      "analyze",
      "Measure each format's error on each tensor",
      {source_parameters(),
       {{"--format", Parameter::Kind::repeated, "SPEC",
         "May repeat. Default: " + join(default_format_specs(), ", ")}},
       model_report_parameters()},
      {"hf:openai-community/gpt2 --summary", "sample --format nf4 --format int8:block=row --csv errors.csv",
       "sample --summary --group-by role --keep 'embed.*'",
       "random:student:1024x1024:df=3 --format nf4:scale=dq"},
      run};
}

}  // namespace quantscope::cli
