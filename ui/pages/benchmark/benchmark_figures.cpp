#include "ui/pages/benchmark/benchmark_figures.h"

#include <algorithm>
#include <map>

#include "engine/core/error.h"
#include "engine/formats/estimators.h"
#include "engine/formats/optimizers.h"
#include "engine/formats/registry.h"
#include "ui/models/qt_text.h"

namespace quantscope::ui {
namespace {

std::optional<std::size_t> variant_colour(const BenchmarkCase& work, const Workspace& workspace) {
  if (work.variant.empty()) return std::nullopt;
  try {
    if (work.kernel == "ste") return place_in_registry(*parse_estimators({work.variant}).front());
    if (work.kernel == "adam") return parse_optimizer(work.variant).place_in_registry;
    return workspace.colour_of(parse_format(work.variant));
  } catch (const Error&) {
    return std::nullopt;  // a saved run may name a codebook's file
  }
}

void add_point(ChartData& chart, const Series& style, QPointF point) {
  auto series = std::ranges::find(chart.series, style.name, &Series::name);
  if (series == chart.series.end()) series = chart.series.insert(series, style);
  const auto place = std::ranges::lower_bound(series->points, point.x(), {}, &QPointF::x);
  if (place == series->points.end() || place->x() != point.x()) series->points.insert(place, point);
}

}  // namespace

ChartData benchmark_chart(const BenchmarkRows& rows, const std::optional<Baseline>& baseline,
                          const std::string& kernel, BenchmarkAxis axis, const Workspace& workspace) {
  const bool by_size = axis == BenchmarkAxis::size;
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
  ChartData chart{
      .x = {by_size ? "Float32 values" : "Threads", by_size ? PlotAxis::Scale::log2 : PlotAxis::Scale::whole},
      .y = {counts_values ? "Billion values/s" : "GB/s",
            has_several ? PlotAxis::Scale::log10 : PlotAxis::Scale::linear},
      .y_from_zero = !has_several,
      .placeholder = rows.empty() ? " " : "This run has no such timings."};
  for (const BenchmarkRow& row : rows) {
    const BenchmarkCase& work = row.work;
    if (!is_drawn(row) || held(work) != greatest[work.backend]) continue;
    const auto x = static_cast<double>(by_size ? work.elements : work.threads);
    const QString where = has_several ? " on " + qt_text(work.backend) : "";
    const double speed =
        counts_values ? static_cast<double>(work.elements) / row.seconds.median / 1e9 : row.gb_per_second;
    if (!counts_values)
      add_point(chart, {.name = "Limit: " + qt_text(limit_kernel(kernel)) + where, .dashed = true},
                {x, row.limit_gb_per_second});

    Series style{
        .name = qt_text(work.variant.empty() ? kernel : work.variant) + where,
        .kind = work.backend == greatest.begin()->first ? Series::Kind::dotted_line : Series::Kind::line};
    style.colour = variant_colour(work, workspace);
    add_point(chart, style, {x, speed});
    const auto add_other_time = [&](const char* suffix, std::optional<double> seconds, Series::Kind kind) {
      if (!seconds) return;
      add_point(chart, {.name = style.name + suffix, .kind = kind, .colour = style.colour, .dashed = true},
                {x, speed * row.seconds.median / *seconds});
    };
    add_other_time(", with transfer", row.with_transfer_seconds, Series::Kind::dotted_line);
    if (baseline) add_other_time(", earlier", baseline_seconds(*baseline, work), Series::Kind::line);
  }
  return chart;
}

}  // namespace quantscope::ui
