// The figures of `memory`.
#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "engine/analyses/memory/memory_report.h"
#include "engine/core/quantities.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

std::string bar_name(const MemoryUse& use) {
  return printable(use.weights + (use.optimizer.empty() ? "" : " · " + use.optimizer)) +
         (use.obstacle.empty() ? "" : " (cannot run)");
}

std::string gpu_name(const MemoryResult& memory) {
  return fmt::format("{:g} GiB GPU", *memory.gpu_gib);
}

// The uses are of one size.
StackedBars memory_bars(std::span<const MemoryUse> uses, const MemoryResult& memory) {
  constexpr std::array kUnits = {"kB", "MB", "GB", "TB", "PB"};
  const auto largest = static_cast<double>(std::ranges::max(uses, {}, &MemoryUse::total).total());
  const int power = std::clamp(static_cast<int>(std::log10(largest) / 3), 1, 5);
  StackedBars bars{.title = memory.scenario ? "Memory on each device"
                            : uses[0].times > 1
                                ? "Projected to " + with_thousands(uses[0].times) + "×, without activations"
                                : "Memory without activations",
                   .unit = kUnits[static_cast<std::size_t>(power - 1)],
                   .bytes_per_unit = std::pow(1000, power)};
  if (memory.gpu_gib) {
    bars.limit = *memory.gpu_bytes() / bars.bytes_per_unit;
    bars.limit_name = gpu_name(memory);
  }
  bars.landmarks.emplace();
  for (const int gib : kCommonGpuSizes)
    bars.landmarks->push_back({{gib * 0x1p30 / bars.bytes_per_unit}, fmt::format("{} GiB", gib)});
  for (const MemoryUse& use : uses) bars.bars.push_back(bar_name(use));
  for (const auto& [name, colour, bytes] : {std::tuple("Weights", 7U, &MemoryUse::weight_bytes),
                                            std::tuple("Gradients", 4U, &MemoryUse::gradient_bytes),
                                            std::tuple("Optimizer state", 1U, &MemoryUse::state_bytes),
                                            std::tuple("Master copy", 0U, &MemoryUse::master_bytes),
                                            std::tuple("Adapters", 3U, &MemoryUse::adapter_bytes),
                                            std::tuple("Activations", 2U, &MemoryUse::activation_bytes),
                                            std::tuple("KV cache", 5U, &MemoryUse::kv_bytes)}) {
    if (std::ranges::none_of(uses, bytes)) continue;
    Series& part = bars.parts.emplace_back(Series{name, Series::Kind::bars, kind_colour(colour)});
    for (const MemoryUse& use : uses)
      part.points.push_back({0, static_cast<double>(use.*bytes) / bars.bytes_per_unit});
  }
  return bars;
}

XyPlot context_plot(const MemoryResult& memory) {
  constexpr int kPoints = 96;
  Scenario scenario = *memory.scenario;
  const auto last = static_cast<double>(
      std::max<Count>({scenario.model.longest_context.value_or(131'072), scenario.context, 256}));
  const auto first = static_cast<double>(std::min<Count>(scenario.context, 64));
  XyPlot plot{.x = {"Context, tokens", PlotAxis::Scale::log2},
              .y = {"Memory on each device, GB", PlotAxis::Scale::log10}};
  const bool has_one_format =
      memory.uses.front().weights == memory.uses.back().weights && !scenario.is_serving();
  for (const MemoryUse& use : memory.uses) {
    Series series{bar_name(use), Series::Kind::line,
                  has_one_format ? parse_optimizer(use.optimizer).place_in_registry : plot.series.size()};
    for (int i = 0; i <= kPoints; ++i) {
      scenario.context =
          static_cast<Count>(std::round(first * std::pow(last / first, static_cast<double>(i) / kPoints)));
      series.points.push_back(
          {static_cast<double>(scenario.context),
           (static_cast<double>(use.fixed_bytes()) + scenario.activation_bytes() + scenario.kv_bytes()) /
               1e9});
    }
    plot.series.push_back(std::move(series));
  }
  if (const std::optional<double> gpu = memory.gpu_bytes())
    plot.series.push_back(
        {.name = gpu_name(memory), .points = {{first, *gpu / 1e9}, {last, *gpu / 1e9}}, .dashed = true});
  return plot;
}

}  // namespace

std::vector<Figure> memory_figures(const MemoryResult& result) {
  if (result.scenario)
    return {{"memory", "Memory on each device", scenario_title(result), memory_bars(result.uses, result)},
            {"memory-context", "Memory against the context's length", scenario_title(result),
             context_plot(result)}};
  std::vector<Figure> figures;
  for (auto first = result.uses.begin(); first != result.uses.end();) {
    const auto last = std::find_if(first, result.uses.end(),
                                   [&](const MemoryUse& use) { return use.parameters != first->parameters; });
    const std::string size = parameters_text(first->parameters);
    figures.push_back({"memory", "Memory in training", "Training " + size + " parameters",
                       memory_bars({first, last}, result), figures.empty() ? "" : size});
    first = last;
  }
  return figures;
}

}  // namespace quantscope
