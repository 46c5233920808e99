#include "engine/analyses/export/export_command.h"

#include "engine/analyses/export/model_export.h"
#include "engine/checkpoints/plan_file.h"

namespace quantscope {

OptionFields ExportOptions::fields() {
  return source_fields(source, seed) +
         OptionFields{
             option(formats, "format", "SPEC", "One format for every matrix"),
             option(plan, "plan", "FILE", "A format for each tensor, from plan --output")
                 .without({"format", "include", "exclude", "keep", "axis", "no-presets"}),
             option(output, "output", "PATH",
                    "A file, or for a model's folder a folder that also gets its config and tokenizer")
                 .writes(),
             option(dtype, "dtype", "TYPE", "Of the restored values: source (the default), f32, f16 or bf16")
                 .one_of({"source", "f32", "f16", "bf16"})
                 .shown_as("Type"),
             option(packed, "packed", "", "Write codes and scales instead of restored values"),
             option(llama_quantize, "llama-quantize", "",
                    "Of a GGUF source, write that program's arguments instead")
                 .without({"packed", "dtype"})} +
         rule_fields(rules) + engine.fields();
}

Result run_export(const ExportOptions& options, Context& context) {
  if (!options.plan && options.formats.size() != 1) throw UsageError("give one --format, or --plan");
  if (!options.output) throw UsageError("--output is needed");
  const auto source = context.source(options.source, options.seed);
  ExportRequest request{.output = *options.output,
                        .kind = options.packed           ? ExportKind::packed
                                : options.llama_quantize ? ExportKind::llama_quantize
                                                         : ExportKind::restored,
                        .dtype = dtype_named(options.dtype)};
  Result result{.notes = source->catalog().notes, .tables = {{"export", invocation_of(options)}}};
  if (options.plan) {
    context.protect(request.inputs = {*options.plan});
    request.recipe = read_plan(*options.plan, source->catalog());
  } else {
    context.protect(options.formats);
    request.recipe =
        uniform_recipe(*source, options.formats.front(), options.rules, request.kind, result.notes);
  }
  Execution& execution = context.start(options.engine, export_work(source->catalog(), request.recipe));
  const ExportOutcome outcome = export_model(*source, request, execution);
  result.warnings = outcome.warnings;
  append(result.notes, outcome.notes);
  return result;
}

}  // namespace quantscope
