#include "engine/analyses/adam/adam_figures.h"

#include <cmath>

#include "engine/analyses/run_figures.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

struct AdamMetric {
  const char* name;
  const char* axis;
  const char* title;
  std::optional<double> AdamPoint::* member;
  bool is_share;         // It is drawn in per cent on a linear axis, and the others on a logarithmic one.
  bool is_for_baseline;  // The 32-bit run has it too.
};

constexpr auto kAdamMetrics = std::to_array<AdamMetric>({
    {"adam-loss", "Loss", "Training loss", &AdamPoint::loss, false, true},
    {"adam-test-accuracy", "Test accuracy", "Test accuracy", &AdamPoint::test_accuracy, true, true},
    {"adam-drift", "Drift", "Drift of the weights from those of 32-bit Adam", &AdamPoint::drift, false,
     false},
    {"adam-largest-weight", "Largest weight", "Largest magnitude among the weights",
     &AdamPoint::max_abs_weight, false, true},
    {"adam-lost-v", "Lost v", "Share of second moments that are stored as zero", &AdamPoint::v_zero_share,
     true, false},
});

XyPlot course_plot(const AdamResult& adam, const SizeComparison& size, const AdamMetric& metric,
                   bool marks_divergence) {
  XyPlot plot{.x = {"Updates", PlotAxis::Scale::whole},
              .y = {metric.axis + std::string(metric.is_share ? ", %" : ""),
                    metric.is_share ? PlotAxis::Scale::linear : PlotAxis::Scale::log10},
              .x_range = Span{0, static_cast<double>(adam.steps)}};
  if (metric.is_for_baseline && !(size.runs[0].points[0].*metric.member)) return plot;
  bool has_survivor = false;
  for (std::size_t i = 0; i < adam.shown_optimizers; ++i) {
    if (i == adam.baseline && !metric.is_for_baseline) continue;
    const std::vector<const OptimizerRun*> runs = size.runs_of(i);
    Series series = spread_series(adam.optimizers[i].spec, adam.optimizers[i].place_in_registry,
                                  spread_over_seeds(runs, metric.member), metric.is_share ? 100 : 1);
    // On its way to infinity, a run would flatten the others.
    series.may_overshoot = first_divergence(runs) && metric.member != &AdamPoint::test_accuracy;
    has_survivor = has_survivor || !series.may_overshoot;
    if (marks_divergence) mark_divergence(plot, series, first_divergence(runs));
    plot.series.push_back(std::move(series));
  }
  for (Series& series : plot.series) series.may_overshoot = series.may_overshoot && has_survivor;
  return plot;
}

XyPlot moment_plot(const MomentPicture& picture, const MomentPicture::OfMoment& moment,
                   const std::string& symbol) {
  // Moments that have decayed for a thousand steps would squeeze the rest into a corner.
  double least_shown = HUGE_VAL;
  for (const std::vector<float>& levels : moment.levels)
    least_shown = std::min(least_shown, levels.empty() ? HUGE_VAL : levels[0] * 1e-5);
  Series bars{"True " + symbol, Series::Kind::bars, 0, {}, 1 / MomentPicture::kBinsPerDecade};
  Count smaller = 0;
  for (const auto [magnitude, count] : moment.bins) {
    if (magnitude < least_shown && std::isfinite(least_shown)) {
      smaller += count;
    } else {
      bars.points.push_back({magnitude, static_cast<double>(count)});
    }
  }
  std::vector<std::string> left_out;
  if (moment.zeros > 0) left_out.push_back(counted(moment.zeros, "zero"));
  if (smaller > 0) left_out.push_back(counted(smaller, "smaller value"));
  XyPlot plot{.x = {symbol + (left_out.empty() ? "" : ", without " + join_as_prose(left_out)) +
                        ". A codec cannot tell apart what lies left of its dashed line.",
                    PlotAxis::Scale::log10},
              .y = {"Count", PlotAxis::Scale::log10},
              .series = {bars},
              .y_from_zero = true,
              .placeholder = "Every " + symbol + " is zero."};
  for (std::size_t i = 0; i < picture.optimizers.size(); ++i) {
    Series& levels = plot.series.emplace_back(Series{.name = "Levels of " + picture.optimizers[i].spec,
                                                     .kind = Series::Kind::rules,
                                                     .colour = picture.optimizers[i].place_in_registry,
                                                     .rug_row = static_cast<int>(i),
                                                     .rug_mark = moment.finest_steps[i]});
    for (const float level : moment.levels[i]) levels.points.push_back({level});
  }
  return plot;
}

}  // namespace

std::vector<Figure> adam_figures(const AdamResult& adam, const SizeComparison& size) {
  const std::string caption = adam.problem->name + " · " + counted(size.parameters, "parameter");
  std::vector<Figure> figures;
  bool has_marks = false;
  for (const AdamMetric& metric : kAdamMetrics) {
    XyPlot plot = course_plot(adam, size, metric, metric.is_for_baseline && !has_marks);
    has_marks = has_marks || (metric.is_for_baseline && !plot.series.empty());
    figures.push_back({metric.name, metric.title, caption, std::move(plot)});
  }
  if (size.picture)
    std::ranges::move(moment_figures(*size.picture, "adam", caption), std::back_inserter(figures));
  return figures;
}

std::vector<Figure> moment_figures(const MomentPicture& picture, const std::string& stem,
                                   const std::string& caption) {
  return {{stem + "-first-moment", "First moments, and the levels that hold them", caption,
           moment_plot(picture, picture.moments[0], "|m|")},
          {stem + "-second-moment", "Second moments, and the levels that hold them", caption,
           moment_plot(picture, picture.moments[1], "v")}};
}

}  // namespace quantscope
