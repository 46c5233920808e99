#include "engine/analyses/adam/adam_figures.h"

#include <cmath>

#include "engine/analyses/adam/tensor_groups.h"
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
    {"adam-eval-loss", "Held-out loss", "Loss on held-out text", &AdamPoint::eval_loss, false, true},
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
  if (metric.member == &AdamPoint::eval_loss && !adam.text) return plot;
  // A fine-tune's losses lie too close for a logarithmic axis.
  if (adam.text && adam.text->task.model && metric.is_for_baseline) plot.y.scale = PlotAxis::Scale::linear;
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

using GroupMetric = double (*)(const TensorPoint&);

// Returns the optimizers that have a drift by tensor.
std::vector<std::size_t> drifting_optimizers(const AdamResult& adam, const SizeComparison& size) {
  std::vector<std::size_t> found;
  for (std::size_t i = 0; i < adam.shown_optimizers; ++i) {
    if (i != adam.baseline && size.runs_of(i).front()->tensors_step > 0) found.push_back(i);
  }
  return found;
}

XyPlot layer_drift_plot(const AdamResult& adam, const SizeComparison& size, const PlotAxis& axis,
                        GroupMetric metric) {
  XyPlot plot{.x = {"Layer", PlotAxis::Scale::whole},
              .y = axis,
              .y_from_zero = axis.scale == PlotAxis::Scale::linear};
  for (const std::size_t i : drifting_optimizers(adam, size)) {
    Series series{adam.optimizers[i].spec, Series::Kind::dotted_line, adam.optimizers[i].place_in_registry};
    for (const GroupDrift& layer : tensor_groups(size, size.runs_of(i), TensorGrouping::layer)) {
      if (layer.is_in_layers)
        series.points.push_back({static_cast<double>(series.points.size()), metric(layer.found)});
    }
    // A diverged run would flatten the others.
    if (!series.points.empty() && !first_divergence(size.runs_of(i)))
      plot.series.push_back(std::move(series));
  }
  return plot;
}

HeatMap role_map(const AdamResult& adam, const SizeComparison& size, const char* unit, GroupMetric metric) {
  std::vector<std::size_t> shown = drifting_optimizers(adam, size);
  std::erase_if(shown, [&](std::size_t i) { return first_divergence(size.runs_of(i)).has_value(); });
  HeatMap map{.x = {"", PlotAxis::Scale::whole},
              .y = {"", PlotAxis::Scale::whole},
              .unit = unit,
              .columns = shown.size(),
              .placeholder = "No run but that of 32 bits has lasted."};
  for (std::size_t column = 0; column < shown.size(); ++column) {
    const std::vector<GroupDrift> roles =
        tensor_groups(size, size.runs_of(shown[column]), TensorGrouping::role);
    map.x.names.push_back(printable(adam.optimizers[shown[column]].spec));
    map.rows = roles.size();
    map.overview.cells.resize(map.rows * map.columns);
    for (std::size_t row = 0; row < roles.size(); ++row) {
      if (column == 0) map.y.names.push_back(printable(roles[row].name));
      map.overview.cells[row * map.columns + column] = static_cast<float>(metric(roles[row].found));
    }
  }
  map.overview.height = map.rows;
  map.overview.width = map.columns;
  return map;
}

std::string caption_of(const AdamResult& adam, const SizeComparison& size) {
  return (adam.text ? adam.text->subject : adam.problem->name) + " · " +
         counted(size.parameters, "parameter");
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
                        " (dashed: the finest step)",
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
  const std::string caption = caption_of(adam, size);
  std::vector<Figure> figures;
  bool has_marks = false;
  for (const AdamMetric& metric : kAdamMetrics) {
    XyPlot plot = course_plot(adam, size, metric, metric.is_for_baseline && !has_marks);
    has_marks = has_marks || (metric.is_for_baseline && !plot.series.empty());
    figures.push_back({metric.name, metric.title, caption, std::move(plot)});
  }
  if (size.tensor_names.size() > 1) {
    const GroupMetric drift = [](const TensorPoint& found) { return found.drift.ratio(); };
    const GroupMetric lost = [](const TensorPoint& found) { return 100 * found.v_zero_share(); };
    figures.insert(figures.end(),
                   {{"adam-role-drift", "Drift by role", caption, role_map(adam, size, "Drift", drift)},
                    {"adam-role-lost-v", "Lost second moments by role", caption,
                     role_map(adam, size, "Lost v, %", lost)},
                    {"adam-layer-drift", "Drift by layer", caption,
                     layer_drift_plot(adam, size, {"Drift", PlotAxis::Scale::log10}, drift)},
                    {"adam-layer-lost-v", "Lost second moments by layer", caption,
                     layer_drift_plot(adam, size, {"Lost v, %"}, lost)}});
  }
  if (!size.pictures.empty())
    std::ranges::move(tensor_moment_figures(adam, size, size.pictured), std::back_inserter(figures));
  return figures;
}

std::vector<Figure> tensor_moment_figures(const AdamResult& adam, const SizeComparison& size,
                                          std::size_t tensor) {
  return moment_figures(
      size.pictures[tensor], "adam",
      caption_of(adam, size) +
          (size.tensor_names.size() > 1 ? " · " + printable(size.tensor_names[tensor]) : ""));
}

std::vector<Figure> moment_figures(const MomentPicture& picture, const std::string& stem,
                                   const std::string& caption) {
  return {{stem + "-first-moment", "First moments, and the levels that hold them", caption,
           moment_plot(picture, picture.moments[0], "|m|")},
          {stem + "-second-moment", "Second moments, and the levels that hold them", caption,
           moment_plot(picture, picture.moments[1], "v")}};
}

}  // namespace quantscope
