#include "app/cli/common_options.h"
#include "app/cli/output.h"
#include "engine/analyses/memory/training_memory.h"
#include "engine/core/quantities.h"
#include "engine/core/text.h"

namespace quantscope::cli {
namespace {

void print_memory(const Arguments& arguments) {
  arguments.refuse_together("--params",
                            {"SOURCE", "--include", "--exclude", "--keep", "--axis", "--no-presets"});
  MemoryRequest options{.rules = rules_from(arguments),
                        .weights = arguments.all("--format", default_weight_specs()),
                        .optimizers = parse_optimizers(arguments.all("--optimizer")),
                        .gpu_gib = arguments.number("--card-gib")};
  for (const DType dtype : {DType::f16, DType::bf16}) {
    if (arguments.text("--gradient-dtype") == name_of(dtype)) options.gradients = dtype;
  }
  if (arguments.has("--times")) options.times = arguments.counts("--times", 1, kMaxElements);
  for (const std::string& typed : arguments.all("--params"))
    options.counts.push_back(parse_parameter_count(typed));
  if (options.counts.empty()) options.source = source_from(arguments);
  const Output output(arguments, options.source ? options.source->catalog().files : Paths());
  const MemoryResult result = project_memory(options);
  output.write(memory_table(result));
  output.remark(memory_finding(result));
  output.note(result.notes);
}

}  // namespace

Command memory_command() {
  using enum Parameter::Kind;
  return {"memory",
          "The bytes of weights, gradients and optimizer state in training",
          {source_parameters(),
           {{"--params", repeated, "N", "In the place of a source: a count such as 7B or 350M; may repeat"},
            {"--format", repeated, "SPEC",
             "Of the weights: " + join(plain_weight_types(), ", ") +
                 " or any format; may repeat. Default: " + join(default_weight_specs(), ", ")},
            optimizer_parameter("all"),
            {"--gradient-dtype", value, "TYPE", "f32 (the default), f16 or bf16", {"f32", "f16", "bf16"}},
            {"--times", repeated, "N", "Project to N times the size; may repeat"},
            {"--card-gib", value, "X", "A GPU's memory in GiB: adds whether each row fits"},
            keep_parameter()},
           selection_parameters(),
           layout_parameters(),
           output_parameters()},
          {"--params 7B --card-gib 80",
           "hf:openai-community/gpt2 --format bf16 --times 1 --times 10 --times 100 --times 1000"},
          print_memory};
}

}  // namespace quantscope::cli
