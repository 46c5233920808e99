#include "engine/analyses/memory/memory_command.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/checkpoints/load_format.h"
#include "engine/core/quantities.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

// The uses are of one size.
StackedBars memory_bars(std::span<const MemoryUse> uses, const MemoryResult& memory) {
  constexpr std::array kUnits = {"kB", "MB", "GB", "TB", "PB"};
  const auto largest = static_cast<double>(std::ranges::max(uses, {}, &MemoryUse::total).total());
  const int power = std::clamp(static_cast<int>(std::log10(largest) / 3), 1, 5);
  StackedBars bars{.title = uses[0].times > 1
                                ? "Projected to " + with_thousands(uses[0].times) + "×, without activations"
                                : "Memory without activations",
                   .unit = kUnits[static_cast<std::size_t>(power - 1)],
                   .bytes_per_unit = std::pow(1000, power)};
  if (memory.gpu_gib) {
    bars.limit = *memory.gpu_bytes() / bars.bytes_per_unit;
    bars.limit_name = fmt::format("{:g} GiB GPU", *memory.gpu_gib);
  }
  for (const MemoryUse& use : uses) bars.bars.push_back(use.weights + " · " + use.optimizer);
  for (const auto& [name, colour, bytes] : {std::tuple("Weights", 7U, &MemoryUse::weight_bytes),
                                            std::tuple("Gradients", 5U, &MemoryUse::gradient_bytes),
                                            std::tuple("Optimizer state", 4U, &MemoryUse::state_bytes)}) {
    Series& part = bars.parts.emplace_back(Series{name, Series::Kind::bars, colour});
    for (const MemoryUse& use : uses)
      part.points.push_back({0, static_cast<double>(use.*bytes) / bars.bytes_per_unit});
  }
  return bars;
}

}  // namespace

OptionFields MemoryOptions::fields() {
  return OptionFields{
             positional(source, "source", kSourceHelp).links(kSourceLink),
             seed_field(seed),
             option(counts, "params", "N", "In the place of a source: a count such as 7B or 350M; may repeat")
                 .parsed_by(parse_parameter_count)
                 .without({"source", "include", "exclude", "keep", "axis", "no-presets"})
                 .shown_as("Parameters", "A count such as 7B or 350M. Left empty, the open model's."),
             option(weights, "format", "SPEC",
                    "Of the weights: " + join(plain_weight_types(), ", ") +
                        " or any format; may repeat. Default: " + join(default_weight_specs(), ", "))
                 .spelled_by(with_levels_inlined)
                 .shown_as("Weights"),
             optimizer_field(optimizers, "all"),
             option(gradient_dtype, "gradient-dtype", "TYPE", "f32 (the default), f16 or bf16")
                 .one_of({"f32", "f16", "bf16"})
                 .shown_as("Gradients", "The type that gradients are kept in"),
             option(times, "times", "N", "Project to N times the size; may repeat").within(1, kMaxElements),
             option(gpu_gib, "card-gib", "X", "A GPU's memory in GiB: adds whether each row fits")
                 .shown_as("GPU", "The GPU's memory. A GPU that is sold as 24 GB has 24 GiB.")} +
         rule_fields(rules);
}

Result run_memory(const MemoryOptions& options, Context& context) {
  MemoryOptions used = options;
  if (options.counts.empty()) used.source = options.source.value_or(SourceSpec());
  const MemoryRequest request{used.source ? context.source(*used.source, options.seed) : nullptr,
                              options.rules,
                              options.counts,
                              options.weights,
                              options.optimizers,
                              dtype_named(options.gradient_dtype).value(),
                              options.times,
                              options.gpu_gib};
  context.protect(formats_from_files(options.weights));
  context.start();
  const MemoryResult memory = project_memory(request);
  Result result{.finding = memory_finding(memory),
                .notes = memory.notes,
                .tables = {{"memory", invocation_of(used), memory_table(memory)}}};
  for (auto first = memory.uses.begin(); context.wants_figures && first != memory.uses.end();) {
    const auto last = std::find_if(first, memory.uses.end(),
                                   [&](const MemoryUse& use) { return use.parameters != first->parameters; });
    const std::string size = parameters_text(first->parameters);
    result.figures.push_back({"memory", "Memory in training", "Training " + size + " parameters",
                              memory_bars({first, last}, memory), result.figures.empty() ? "" : size});
    first = last;
  }
  return result;
}

}  // namespace quantscope
