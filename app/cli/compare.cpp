#include "app/cli/common_options.h"
#include "app/cli/model_report.h"
#include "engine/analyses/model/checkpoint_comparison.h"
#include "engine/checkpoints/open_source.h"

namespace quantscope::cli {
namespace {

void compare_checkpoints(const Arguments& arguments) {
  if (!arguments.has("OTHER")) throw UsageError("give two sources: ORIGINAL and OTHER");
  const auto original = open_source(arguments.text("ORIGINAL"), seed_from(arguments));
  report_on_model(
      arguments, original,
      {counterpart_format(original->catalog(), open_source(arguments.text("OTHER"), seed_from(arguments)))});
}

}  // namespace

Command compare_command() {
  using enum Parameter::Kind;
  return {"compare",
          "Measure the error between two checkpoints, tensor by tensor",
          {{{"ORIGINAL", value, "", "The source that counts as exact"},
            {"OTHER", value, "", "A source of any kind with the same names"},
            {"--seed", value, "N", "The seed of generated sources (default 0)"}},
           model_report_parameters()},
          {"model-f16.gguf model-q4_k_m.gguf --summary --group-by role", "base/ tuned/ --csv changes.csv"},
          compare_checkpoints};
}

}  // namespace quantscope::cli
