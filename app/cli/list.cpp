#include "app/cli/common_options.h"
#include "app/cli/output.h"
#include "engine/analyses/model/listings.h"
#include "engine/checkpoints/selection.h"

namespace quantscope::cli {

Command list_command() {
  const auto run = [](const Arguments& arguments) {
    const Rules rules = rules_from(arguments);
    const auto source = source_from(arguments);
    const Output output(arguments, source->catalog().files);
    const Selection selection = select_tensors(source->catalog(), rules);
    output.write(tensor_listing(source, rules));
    output.note(source->catalog().notes);
    output.note(selection.notes);
  };
  return {"list",
          "List a source's tensors, from its headers alone",
          {source_parameters(), selection_parameters(), layout_parameters(), output_parameters()},
          {"hf:openai-community/gpt2", "sample --include 'layers.0.*' --csv -"},
          run};
}

}  // namespace quantscope::cli
