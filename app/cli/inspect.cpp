#include "app/cli/common_options.h"
#include "app/cli/output.h"
#include "engine/analyses/files_behind.h"
#include "engine/analyses/model/checkpoint_comparison.h"
#include "engine/analyses/tensor/tensor_views.h"
#include "engine/checkpoints/load_format.h"
#include "engine/checkpoints/open_source.h"
#include "engine/core/text.h"
#include "engine/formats/registry.h"

namespace quantscope::cli {
namespace {

std::optional<Interval> range_from(const Arguments& arguments) {
  const std::optional<double> from = arguments.number("--from");
  const std::optional<double> to = arguments.number("--to");
  if (from && to) return Interval{*from, *to};
  if (from || to) throw UsageError("--from and --to go together");
  return std::nullopt;
}

void inspect_tensor(const Arguments& arguments) {
  const std::optional<Interval> range = range_from(arguments);
  arguments.refuse_together("--compare", {"--format"});
  const auto source = source_from(arguments);
  const Format format = arguments.has("--compare")
                            ? counterpart_format(source->catalog(), open_source(arguments.text("--compare"),
                                                                                seed_from(arguments)))
                            : load_format(arguments.text("--format", default_format_specs().front()));
  const InspectedTensor tensor(source, tensor_from(arguments, source->catalog()), rules_from(arguments),
                               format);
  const Output output(arguments, files_behind(source->catalog(), {format}, nullptr));
  const std::string view = arguments.text("--view", view_names().front());
  std::unique_ptr<Execution> execution = execution_from(arguments, view_work(tensor, view));
  const ViewResult result = inspect(tensor, view, range, *execution);
  const std::string backend = execution->backend().name();
  execution.reset();  // clears the progress line
  output.write(result.table);
  output.remark(printable(tensor.view().info().name) + " under " + format.spec + ", with output axis " +
                std::to_string(tensor.view().axis()) + ", on the " + backend + " backend.");
  output.note(source->catalog().notes);
}

}  // namespace

Command inspect_command() {
  using enum Parameter::Kind;
  return {"inspect",
          "Print the table behind one chart of the Tensor page",
          {source_parameters(),
           {{"--tensor", value, "NAME", "Needed unless the source has only one"},
            {"--view", value, "VIEW",
             "histogram (the default), " + join({view_names().begin() + 1, view_names().end()}, ", "),
             view_names()},
            {"--format", value, "SPEC", "Default: " + default_format_specs().front()},
            {"--compare", value, "OTHER", "Another checkpoint, in the place of a format"},
            {"--from", value, "X", "With --to: the range of the histogram of values or of errors"},
            {"--to", value, "X", "See --from"}},
           layout_parameters(),
           engine_parameters(),
           output_parameters()},
          {"sample --tensor layers.5.mlp.down.weight --view largest",
           "sample --tensor embed.weight --view blocks --format nf4",
           "random:laplace:512x512 --view histogram --from -1 --to 1 --csv -"},
          inspect_tensor};
}

}  // namespace quantscope::cli
