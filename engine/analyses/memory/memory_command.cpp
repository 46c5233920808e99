#include "engine/analyses/memory/memory_command.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/analyses/memory/memory_report.h"
#include "engine/checkpoints/load_format.h"
#include "engine/checkpoints/source_spec.h"
#include "engine/checkpoints/synthetic/sample_lm.h"
#include "engine/core/quantities.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

OptionFields scenario_fields(MemoryOptions& options) {
  return {
      option(options.batch, "batch", "B", "Sequences on each device (default 1)")
          .within(1, kLargestBatch)
          .shown_as("Batch"),
      option(options.context, "context", "N",
             "Tokens in a sequence (default 2048, or the model's limit if that is less)")
          .within(1, kMostContext)
          .shown_as("Context"),
      option(options.precision, "precision", "f32|bf16|mixed",
             "mixed is bf16 with a float32 master copy. Default: mixed, or bf16 for serve")
          .one_of({"mixed", "bf16", "f32"})
          .shown_as("Precision", "mixed is bf16 with a float32 master copy of what is trained"),
      option(options.has_checkpoints, "checkpointing", "",
             "Keep only each layer's input for the backward pass")
          .shown_as("Gradient checkpointing"),
      option(options.rank, "rank", "R", "Of LoRA's adapters (default 16)").within(1, 65'536).shown_as("Rank"),
      option(options.zero_stage, "zero", "0-3",
             "ZeRO shards the optimizer from stage 1, gradients from 2 and weights from 3 (default 0)")
          .within(0, 3)
          .shown_as("ZeRO"),
      option(options.devices, "devices", "N", "The devices that ZeRO shards over (default 1)")
          .within(1, 1'000'000)
          .shown_as("Devices"),
      option(options.kv, "kv", "SPEC",
             "Of the KV cache: f32, bf16, f16 or any format. Default: the precision")
          .spelled_by(with_levels_inlined)
          .shown_as("KV cache")};
}

const char* plain_type_of(const Scenario& scenario) {
  return scenario.value_bytes == sizeof(float) ? "f32" : "bf16";
}

Scenario scenario_of(const MemoryOptions& options, const Catalog& catalog) {
  Scenario scenario{.kind = static_cast<Scenario::Kind>(std::ranges::find(kScenarioNames, *options.scenario) -
                                                        kScenarioNames.begin()),
                    .model = model_shape(catalog),
                    .batch = options.batch.value_or(1),
                    .value_bytes = options.precision == "f32" ? 4U : 2U,
                    .has_master = options.precision.value_or("mixed") == "mixed",
                    .has_checkpoints = options.has_checkpoints,
                    .rank = options.rank.value_or(MemoryOptions::kUsualRank),
                    .zero_stage = options.zero_stage.value_or(0),
                    .devices = options.devices.value_or(1)};
  scenario.context = options.context.value_or(
      std::min(MemoryOptions::kUsualContext, scenario.model.longest_context.value_or(kMostContext)));
  scenario.kv = parse_storage(options.kv.value_or(plain_type_of(scenario)));
  const std::string obstacle = scenario.kv.format ? scenario.kv.format->obstacle(scenario.model.head_size)
                               : scenario.kv.plain_bytes == 0 ? "it is no type"
                                                              : "";
  if (!obstacle.empty())
    throw Error(fmt::format("{} cannot hold the heads of the KV cache: {}", scenario.kv.spec, obstacle));
  return scenario;
}

Words usual_weights(const Scenario& scenario) {
  if (scenario.is_serving()) return {plain_type_of(scenario), "int8", "nf4"};
  return {scenario.kind == Scenario::Kind::qlora ? "nf4:scale=dq" : plain_type_of(scenario)};
}

Notices scenario_warnings(const MemoryOptions& options, const MemoryResult& memory) {
  const Scenario& scenario = *memory.scenario;
  Notices warnings;
  const auto warn = [&](bool is_due, const std::string& text) {
    if (is_due) warnings.emplace_back(text);
  };
  const Count longest = scenario.model.longest_context.value_or(kMostContext);
  warn(scenario.context > longest, "The model was made for at most " + counted(longest, "token") + ".");
  warn(!scenario.model.implied.empty(), "The config leaves out sizes, for which transformers takes " +
                                            join_as_prose(scenario.model.implied) + ".");
  const auto barely_fits = [&, rebuilt = scenario.largest_layer_bytes()](const MemoryUse& use) {
    return memory.spare_bytes(use) >= 0 && memory.spare_bytes(use) < rebuilt;
  };
  warn(memory.gpu_gib && scenario.has_checkpoints && !scenario.is_serving() &&
           std::ranges::any_of(memory.uses, barely_fits),
       "A row that fits leaves too little room to build a layer's activations again in the backward pass.");
  const auto differs = [&](const std::string& spec) {
    const Count bytes = parse_storage(spec).plain_bytes;
    return bytes > 0 && bytes != scenario.value_bytes;
  };
  warn(!scenario.is_serving() && std::ranges::any_of(options.weights, differs),
       "The weights' type is not that of the precision, which still decides the gradients, the activations "
       "and the master copy.");
  warn(options.rank && !scenario.has_adapters(), "The rank is not used, because there are no adapters.");
  warn(options.kv && !scenario.is_serving(), "Training keeps no KV cache, so its format is not used.");
  warn(options.has_checkpoints && scenario.is_serving(),
       "Serving has no backward pass, so checkpointing saves nothing.");
  warn(scenario.zero_stage > 0 && scenario.devices == 1, "ZeRO saves nothing on one device.");
  return warnings;
}

MemoryRequest memory_request(MemoryOptions options, Context& context) {
  options.settle();
  MemoryRequest request{options.source ? context.source_or_config(*options.source, options.seed) : nullptr,
                        options.rules,
                        options.counts,
                        options.weights,
                        options.optimizers,
                        DType::f32,
                        options.times,
                        options.gpu_gib};
  if (options.scenario) {
    request.scenario = scenario_of(options, request.source->catalog());
    if (request.weights.empty()) request.weights = usual_weights(*request.scenario);
    if (!options.gradient_dtype) options.gradient_dtype = plain_type_of(*request.scenario);
  } else {
    for (const OptionField& field : scenario_fields(options)) {
      if (!field.text().empty())
        throw UsageError(field.spelling() + " needs --scenario " + join(kScenarioNames, "|"));
    }
  }
  request.gradients = dtype_named(*options.gradient_dtype).value();
  return request;
}

}  // namespace

OptionFields MemoryOptions::fields() {
  return OptionFields{
             positional(source, "source", std::string(kSourceHelp) + ", or a model's config.json alone")
                 .links(kSourceLink),
             option(scenario, "scenario", "train|lora|qlora|serve",
                    "Count all that this needs. Without it, only weights, gradients and optimizer state are "
                    "counted")
                 .one_of(kScenarioNames)
                 .without({"params", "times"})
                 .shown_as("Scenario", "What the model is used for")} +
         scenario_fields(*this) +
         OptionFields{
             seed_field(seed),
             option(counts, "params", "N", "In the place of a source: a count such as 7B or 350M; may repeat")
                 .parsed_by(parse_parameter_count)
                 .without({"source", "include", "exclude", "keep", "axis", "no-presets"})
                 .shown_as("Parameters", "A count such as 7B or 350M. Left empty, the open model's."),
             option(weights, "format", "SPEC",
                    "Of the weights: " + join(plain_weight_types(), ", ") +
                        " or any format; may repeat. Default: " + join(default_weight_specs(), ", ") +
                        ", or what the scenario uses")
                 .spelled_by(with_levels_inlined)
                 .shown_as("Weights"),
             optimizer_field(optimizers, "the first four"),
             option(gradient_dtype, "gradient-dtype", "TYPE",
                    "f32, f16 or bf16. Default: f32, or a scenario's precision")
                 .one_of({"f32", "f16", "bf16"})
                 .shown_as("Gradients", "The type that gradients are kept in"),
             option(times, "times", "N", "Project to N times the size; may repeat").within(1, kMaxElements),
             option(gpu_gib, "card-gib", "X",
                    "A GPU's memory in GiB: adds whether each row fits, and in a scenario the most that does")
                 .shown_as("GPU", "The GPU's memory. A GPU that is sold as 24 GB has 24 GiB.")} +
         rule_fields(rules);
}

void MemoryOptions::settle() {
  if (scenario) return;
  if (weights.empty()) weights = default_weight_specs();
  gradient_dtype = gradient_dtype.value_or("f32");
}

Result run_memory(const MemoryOptions& options, Context& context) {
  MemoryOptions used = options;
  if (options.counts.empty())
    used.source = options.source.value_or(SourceSpec{options.scenario ? kSampleLm : "sample"});
  const MemoryRequest request = memory_request(used, context);
  context.protect(formats_from_files(options.weights));
  if (options.kv) context.protect(formats_from_files({*options.kv}));
  context.start();
  const MemoryResult memory = project_memory(request);
  Result result{.finding = memory_finding(memory),
                .warnings = memory.warnings,
                .notes = memory.scenario ? scenario_notes(*memory.scenario) : Notices(),
                .tables = {{"memory", invocation_of(used), memory_table(memory)}}};
  append(result.notes, memory.notes);
  if (memory.scenario) append(result.warnings, scenario_warnings(options, memory));
  if (context.wants_figures) result.figures = memory_figures(memory);
  return result;
}

}  // namespace quantscope
