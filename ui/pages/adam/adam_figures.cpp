#include "ui/pages/adam/adam_figures.h"

#include <cmath>

#include "ui/models/qt_text.h"
#include "ui/pages/run_view.h"

namespace quantscope::ui {
namespace {

struct AdamMetric {
  const char* name;
  const char* axis;
  std::optional<double> AdamPoint::* member;
  PlotAxis::Scale scale;
  double factor;
  bool is_for_baseline;
};

constexpr auto kAdamMetrics = std::to_array<AdamMetric>({
    {"Loss", "Loss", &AdamPoint::loss, PlotAxis::Scale::log10, 1, true},
    {"Test accuracy", "Test accuracy, %", &AdamPoint::test_accuracy, PlotAxis::Scale::linear, 100, true},
    {"Drift", "Drift", &AdamPoint::drift, PlotAxis::Scale::log10, 1, false},
    {"Largest weight", "Largest weight", &AdamPoint::max_abs_weight, PlotAxis::Scale::log10, 1, true},
    {"Lost v", "Lost v, %", &AdamPoint::v_zero_share, PlotAxis::Scale::linear, 100, false},
});

}  // namespace

QStringList adam_chart_names() {
  QStringList names;
  for (const AdamMetric& metric : kAdamMetrics) names.append(metric.name);
  return names;
}

std::vector<ChartData> adam_charts(const AdamResult& result, const SizeComparison& size) {
  std::vector<ChartData> charts;
  bool has_marks = false;
  for (const AdamMetric& metric : kAdamMetrics) {
    ChartData& chart = charts.emplace_back(ChartData{.x = {"Updates", PlotAxis::Scale::whole},
                                                     .y = {metric.axis, metric.scale},
                                                     .x_range = Span{0, static_cast<double>(result.steps)}});
    if (metric.is_for_baseline && !(size.runs[0].points[0].*metric.member)) continue;
    bool has_survivor = false;
    for (std::size_t i = 0; i < result.shown_optimizers; ++i) {
      if (i == result.baseline && !metric.is_for_baseline) continue;
      const std::vector<const OptimizerRun*> runs = size.runs_of(i);
      Series series =
          spread_series(qt_text(result.optimizers[i].spec), result.optimizers[i].place_in_registry,
                        spread_over_seeds(runs, metric.member), metric.factor);
      // On its way to infinity it would flatten the others.
      series.may_overshoot = first_divergence(runs) && metric.member != &AdamPoint::test_accuracy;
      has_survivor = has_survivor || !series.may_overshoot;
      if (!has_marks && metric.is_for_baseline) mark_divergence(chart, series, runs);
      chart.series.push_back(std::move(series));
    }
    for (Series& series : chart.series) series.may_overshoot = series.may_overshoot && has_survivor;
    has_marks = has_marks || metric.is_for_baseline;
  }
  return charts;
}

QStringList moment_chart_names() {
  return {"First moment", "Second moment"};
}

std::vector<ChartData> moment_charts(const MomentPicture& picture) {
  std::vector<ChartData> charts;
  for (const MomentPicture::OfMoment& moment : picture.moments) {
    const QString symbol = charts.empty() ? "|m|" : "v";
    // Moments that have decayed for a thousand steps would squeeze the rest into a corner.
    double least_shown = HUGE_VAL;
    for (const std::vector<float>& levels : moment.levels)
      least_shown = std::min(least_shown, levels.empty() ? HUGE_VAL : levels[0] * 1e-5);
    Series bars{.name = "True " + symbol,
                .kind = Series::Kind::bars,
                .colour = 0,
                .bar_width = 1 / MomentPicture::kBinsPerDecade};
    Count smaller = 0;
    for (const auto [magnitude, count] : moment.bins) {
      if (magnitude < least_shown && std::isfinite(least_shown)) {
        smaller += count;
      } else {
        bars.points.emplace_back(magnitude, static_cast<double>(count));
      }
    }
    std::vector<std::string> left_out;
    if (moment.zeros > 0) left_out.push_back(counted(moment.zeros, "zero"));
    if (smaller > 0) left_out.push_back(counted(smaller, "smaller value"));
    ChartData& chart = charts.emplace_back(
        ChartData{.x = {symbol + (left_out.empty() ? "" : qt_text(", without " + join_as_prose(left_out))) +
                            ". A codec cannot tell apart what lies left of its dashed line.",
                        PlotAxis::Scale::log10},
                  .y = {"Count", PlotAxis::Scale::log10},
                  .series = {bars},
                  .y_from_zero = true,
                  .placeholder = "Every " + symbol + " is zero."});
    for (std::size_t i = 0; i < picture.optimizers.size(); ++i) {
      Series& levels =
          chart.series.emplace_back(Series{.name = "Levels of " + qt_text(picture.optimizers[i].spec),
                                           .kind = Series::Kind::rules,
                                           .colour = picture.optimizers[i].place_in_registry,
                                           .rug_row = static_cast<int>(i),
                                           .rug_mark = moment.finest_steps[i]});
      for (const float level : moment.levels[i]) levels.points.emplace_back(level, 0);
    }
  }
  return charts;
}

}  // namespace quantscope::ui
