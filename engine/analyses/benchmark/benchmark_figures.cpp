#include "engine/analyses/benchmark/benchmark_figures.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/formats/registry.h"

namespace quantscope {
namespace {

std::optional<std::size_t> variant_colour(const BenchmarkCase& work, const FormatColours& colours,
                                          std::size_t otherwise) {
  if (work.variant.empty()) return std::nullopt;
  try {
    if (work.kernel == "ste") return parse_estimators({work.variant}).front().colour;
    if (work.kernel == "adam") return parse_optimizer(work.variant).place_in_registry;
    return colour_in(colours, parse_format(work.variant).canonical, otherwise);
  } catch (const Error&) {
    return std::nullopt;  // A saved run may name a codebook's file.
  }
}

void add_point(XyPlot& plot, const Series& style, Point point) {
  auto series = std::ranges::find(plot.series, style.name, &Series::name);
  if (series == plot.series.end()) series = plot.series.insert(series, style);
  const auto place = std::ranges::lower_bound(series->points, point.x, {}, &Point::x);
  if (place == series->points.end() || place->x != point.x) series->points.insert(place, point);
}

XyPlot speed_plot(const BenchmarkRows& rows, const std::optional<Baseline>& baseline,
                  const std::string& kernel, bool by_size, const FormatColours& colours) {
  const auto held = [&](const BenchmarkCase& work) { return by_size ? work.threads : work.elements; };
  const auto is_drawn = [&](const BenchmarkRow& row) {
    return row.work.kernel == kernel && (by_size || !row.with_transfer_seconds);
  };
  std::map<std::string, Count> greatest;
  for (const BenchmarkRow& row : rows) {
    if (is_drawn(row)) greatest[row.work.backend] = std::max(greatest[row.work.backend], held(row.work));
  }
  const bool has_several = greatest.size() > 1;
  // Optimizers move different bytes for the same work, so they are compared by values.
  const bool counts_values = kernel == "adam";
  XyPlot plot{
      .x = {by_size ? "Float32 values" : "Threads", by_size ? PlotAxis::Scale::log2 : PlotAxis::Scale::whole},
      .y = {counts_values ? "Billion values/s" : "GB/s",
            has_several ? PlotAxis::Scale::log10 : PlotAxis::Scale::linear},
      .y_from_zero = !has_several,
      .placeholder = "This run has no such timings."};
  std::map<std::string, std::size_t> variants;
  for (const BenchmarkRow& row : rows) {
    const BenchmarkCase& work = row.work;
    if (!is_drawn(row) || held(work) != greatest[work.backend]) continue;
    const auto x = static_cast<double>(by_size ? work.elements : work.threads);
    const std::string where = has_several ? " on " + work.backend : "";
    const double speed =
        counts_values ? static_cast<double>(work.elements) / row.seconds.median / 1e9 : row.gb_per_second;
    if (!counts_values)
      add_point(plot, {.name = "Limit: " + limit_kernel(kernel) + where, .dashed = true},
                {x, row.limit_gb_per_second()});
    const Series style{
        (work.variant.empty() ? kernel : work.variant) + where,
        work.backend == greatest.begin()->first ? Series::Kind::dotted_line : Series::Kind::line,
        variant_colour(work, colours, variants.emplace(work.variant, variants.size()).first->second)};
    add_point(plot, style, {x, speed});
    const auto add_other_time = [&](const char* suffix, std::optional<double> seconds, Series::Kind kind) {
      if (seconds)
        add_point(plot, {.name = style.name + suffix, .kind = kind, .colour = style.colour, .dashed = true},
                  {x, speed * row.seconds.median / *seconds});
    };
    add_other_time(", with transfer", row.with_transfer_seconds, Series::Kind::dotted_line);
    if (baseline) add_other_time(", earlier", baseline_seconds(*baseline, work), Series::Kind::line);
  }
  return plot;
}

}  // namespace

std::vector<Figure> benchmark_figures(const BenchmarkRows& rows, const std::optional<Baseline>& baseline,
                                      const FormatColours& colours) {
  const BenchmarkRow& last = rows.back();
  std::vector<Figure> figures;
  for (const std::string& kernel : kernel_names()) {
    const std::string caption = fmt::format("{} · {}, {}{}", kernel, last.processor, last.vector_width,
                                            last.gpu.empty() ? "" : " · " + last.gpu);
    figures.push_back({kernel + "-by-size", "Throughput by size", caption,
                       speed_plot(rows, baseline, kernel, true, colours)});
    figures.push_back({kernel + "-by-threads", "By threads, at " + values_extent(last.work.elements), caption,
                       speed_plot(rows, baseline, kernel, false, colours)});
  }
  return figures;
}

}  // namespace quantscope
