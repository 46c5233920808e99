#include "app/cli/common_options.h"
#include "app/cli/output.h"
#include "app/cli/saving.h"
#include "engine/analyses/export/model_export.h"
#include "engine/checkpoints/load_format.h"
#include "engine/checkpoints/plan_file.h"

namespace quantscope::cli {
namespace {

void export_source(const Arguments& arguments) {
  using enum ExportKind;
  arguments.refuse_together("--plan",
                            {"--format", "--include", "--exclude", "--keep", "--axis", "--no-presets"});
  arguments.refuse_together("--llama-quantize", {"--packed", "--dtype"});
  if (!arguments.has("--plan") && arguments.all("--format").size() != 1)
    throw UsageError("give one --format, or --plan");
  if (!arguments.has("--output")) throw UsageError("--output is needed");
  const auto source = source_from(arguments);
  ExportRequest options{.output = arguments.text("--output"),
                        .kind = arguments.has("--packed")           ? packed
                                : arguments.has("--llama-quantize") ? llama_quantize
                                                                    : restored,
                        .dtype = dtype_named(arguments.text("--dtype"))};
  Notices notes = source->catalog().notes;
  if (arguments.has("--plan")) {
    options.inputs = {arguments.text("--plan")};
    options.recipe = read_plan(options.inputs.front(), source->catalog());
  } else {
    options.recipe = uniform_recipe(*source, load_format(arguments.text("--format")), rules_from(arguments),
                                    options.kind, notes);
  }
  const Output output(arguments, source->catalog().files);
  const Notices outcome = export_model(
      *source, options, *execution_from(arguments, export_work(source->catalog(), options.recipe)));
  output.note(notes);
  output.note(outcome);
}

}  // namespace

Command export_command() {
  using enum Parameter::Kind;
  return {"export",
          "Write a checkpoint under one format or a plan",
          {source_parameters(),
           {{"--format", repeated, "SPEC", "One format for every matrix"},
            {"--plan", value, "FILE", "A format for each tensor, from plan --output"},
            {"--output", value, "PATH",
             "A file, or for a model's folder a folder that also gets its config and tokenizer"},
            {"--dtype",
             value,
             "TYPE",
             "Of the restored values: source (the default), f32, f16 or bf16",
             {"source", "f32", "f16", "bf16"}},
            {"--packed", flag, "", "Write codes and scales instead of restored values"},
            {"--llama-quantize", flag, "", "Of a GGUF source, write that program's arguments instead"},
            keep_parameter()},
           selection_parameters(),
           layout_parameters(),
           engine_parameters(),
           {save_parameter()}},
          {"sample --format nf4 --packed --output sample-nf4.safetensors",
           "hf:openai-community/gpt2 --plan plan.json --output gpt2-planned",
           "model.gguf --plan plan.json --llama-quantize --output types.txt"},
          export_source};
}

}  // namespace quantscope::cli
