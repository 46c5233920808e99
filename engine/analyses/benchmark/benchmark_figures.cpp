#include "engine/analyses/benchmark/benchmark_figures.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/core/text.h"
#include "engine/formats/estimators.h"
#include "engine/formats/registry.h"

namespace quantscope {
namespace {

std::optional<std::size_t> variant_colour(const BenchmarkCase& work, const FormatColours& colours,
                                          std::size_t otherwise) {
  if (work.variant.empty()) return std::nullopt;
  if (limit_kernel(work.kernel).empty()) return otherwise;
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

// Optimizers move different bytes for the same work, so they are compared by values.
std::pair<const char*, double> speed_of(const BenchmarkRow& row) {
  if (row.work.kernel == "adam" || row.work.kernel == "decode")
    return {"Billion values/s", static_cast<double>(row.work.elements) / row.seconds.median / 1e9};
  if (limit_kernel(row.work.kernel).empty()) return {"GFLOP/s", row.gflops.value_or(0)};
  return {"GB/s", row.gb_per_second};
}

// Keeps one kernel's rows, on each backend those of the most threads or else of the largest size.
BenchmarkRows charted_rows(BenchmarkRows rows, const std::string& kernel, bool by_size) {
  const auto held = [&](const BenchmarkRow& row) { return by_size ? row.work.threads : row.work.elements; };
  std::erase_if(rows, [&](const BenchmarkRow& row) {
    return row.work.kernel != kernel || (!by_size && row.work.backend == "cuda") ||
           !(speed_of(row).second > 0);
  });
  std::map<std::string, Count> greatest;
  for (const BenchmarkRow& row : rows)
    greatest[row.work.backend] = std::max(greatest[row.work.backend], held(row));
  std::erase_if(rows, [&](const BenchmarkRow& row) { return held(row) != greatest[row.work.backend]; });
  return rows;
}

Point speed_point(const BenchmarkRow& row, bool by_size) {
  return {static_cast<double>(by_size ? row.work.elements : row.work.threads), speed_of(row).second};
}

// Each line of another machine has a colour that no line of this run has.
void add_overlay(XyPlot& plot, const SavedBenchmark& overlay, const std::string& kernel, bool by_size) {
  for (const BenchmarkRow& row : charted_rows(overlay.rows, kernel, by_size)) {
    const BenchmarkCase& work = row.work;
    Words where = {work.backend == "cuda" ? row.setting.gpu : row.setting.processor,
                   work.backend == "reference" ? work.backend : "",
                   work.backend == "cuda" ? ""
                   : by_size              ? counted(work.threads, "thread")
                                          : values_extent(work.elements)};
    std::erase(where, "");
    std::size_t colour = 0;
    while (std::ranges::count(plot.series, colour, &Series::colour) > 0) ++colour;
    add_point(plot,
              {.name = printable(fmt::format("{}, {} ({})", work.variant.empty() ? kernel : work.variant,
                                             overlay.path.stem().string(), join(where, ", "))),
               .kind = Series::Kind::dotted_line,
               .colour = colour,
               .dashed = true},
              speed_point(row, by_size));
  }
}

XyPlot speed_plot(const BenchmarkRows& rows, const OtherBenchmarks& others, const std::string& kernel,
                  bool by_size, const FormatColours& colours) {
  XyPlot plot{.x = {by_size ? "Values" : "Threads", by_size ? PlotAxis::Scale::log2 : PlotAxis::Scale::whole},
              .placeholder = "This run has no such timings."};
  if (rows.empty()) return plot;
  const bool has_several = std::ranges::any_of(
      rows, [&](const BenchmarkRow& row) { return row.work.backend != rows.front().work.backend; });
  plot.y = {speed_of(rows.front()).first, has_several ? PlotAxis::Scale::log10 : PlotAxis::Scale::linear};
  plot.y_from_zero = !has_several;
  std::map<std::string, std::size_t> variants;
  for (const BenchmarkRow& row : rows) {
    const BenchmarkCase& work = row.work;
    const Point point = speed_point(row, by_size);
    const std::string where = has_several ? " on " + work.backend : "";
    if (plot.y.title == "GB/s")
      add_point(plot, {.name = "Limit: " + limit_kernel(kernel) + where, .dashed = true},
                {point.x, row.limit_gb_per_second()});
    const Series style{
        (work.variant.empty() ? kernel : work.variant) + where,
        work.backend == rows.front().work.backend ? Series::Kind::dotted_line : Series::Kind::line,
        variant_colour(work, colours, variants.emplace(work.variant, variants.size()).first->second)};
    add_point(plot, style, point);
    const auto add_other_time = [&](const char* suffix, double seconds, Series::Kind kind) {
      add_point(plot, {.name = style.name + suffix, .kind = kind, .colour = style.colour, .dashed = true},
                {point.x, point.y * row.seconds.median / seconds});
    };
    if (row.with_transfer_seconds)
      add_other_time(", with transfer", *row.with_transfer_seconds, Series::Kind::dotted_line);
    if (const Timing* earlier = others.baseline ? others.baseline->find(work) : nullptr)
      add_other_time(", earlier", earlier->median, Series::Kind::line);
  }
  for (const SavedBenchmark& overlay : others.overlays) add_overlay(plot, overlay, kernel, by_size);
  return plot;
}

}  // namespace

std::vector<Figure> benchmark_figures(const BenchmarkRows& rows, const OtherBenchmarks& others,
                                      const FormatColours& colours) {
  const BenchmarkSetting& setting = rows.back().setting;
  std::vector<Figure> figures;
  for (const std::string& kernel : kernel_names()) {
    const std::string caption = fmt::format("{} · {}, {}{}", kernel, setting.processor, setting.vector_width,
                                            setting.gpu.empty() ? "" : " · " + setting.gpu);
    const BenchmarkRows largest = charted_rows(rows, kernel, false);
    figures.push_back({kernel + "-by-size", "Throughput by size", caption,
                       speed_plot(charted_rows(rows, kernel, true), others, kernel, true, colours)});
    figures.push_back(
        {kernel + "-by-threads",
         "By threads, at " + values_extent((largest.empty() ? rows : largest).back().work.elements), caption,
         speed_plot(largest, others, kernel, false, colours)});
  }
  return figures;
}

}  // namespace quantscope
