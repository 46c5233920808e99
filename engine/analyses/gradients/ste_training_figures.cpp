// The figures of `ste train`.
#include <fmt/core.h>

#include "engine/analyses/gradients/ste_training_report.h"
#include "engine/analyses/run_figures.h"

namespace quantscope {
namespace {

using AxisScale = PlotAxis::Scale;
using PointMetric = std::optional<double> TrainingPoint::*;

XyPlot training_plot(const TrainingResult& training, PointMetric metric, const PlotAxis& axis,
                     double factor) {
  XyPlot plot{
      .x = {"Updates", AxisScale::whole}, .y = axis, .x_range = Span{0, static_cast<double>(training.steps)}};
  for (const std::string& name : training.names()) {
    const std::vector<const TrainingRun*> runs = training.runs_of(name);
    Series series = spread_series(name, runs[0]->colour, spread_over_seeds(runs, metric), factor);
    if (series.points.empty() && runs[0]->is_baseline()) continue;
    series.dashed = name == kRoundedBaseline;
    if (metric == &TrainingPoint::loss && !series.dashed)
      mark_divergence(plot, series, first_divergence(runs));
    plot.series.push_back(std::move(series));
  }
  return plot;
}

XyPlot held_out_plot(const TrainingResult& training) {
  XyPlot plot = training_plot(training, &TrainingPoint::eval_loss,
                              {"Held-out loss, " + training.text->unit,
                               training.text->task.model ? AxisScale::linear : AxisScale::log10},
                              1);
  if (const std::optional<double> entropy = training.text->entropy)
    plot.series.push_back({.name = "Entropy",
                           .points = {{0, *entropy}, {static_cast<double>(training.steps), *entropy}},
                           .dashed = true});
  return plot;
}

// Plots a number for each of `count` parts of a run, such as its layers, with a band over the seeds.
XyPlot parts_plot(
    const TrainingResult& training, XyPlot plot, std::size_t count,
    const std::function<std::optional<double>(const TrainingRun&, std::size_t part)>& value_of) {
  struct Part {
    Count step;
    std::optional<double> value;
  };
  struct Parts {
    std::vector<Part> points;
  };
  for (const std::string& name : training.names()) {
    const std::vector<const TrainingRun*> runs = training.runs_of(name);
    std::vector<Parts> seeds(runs.size());
    std::vector<const Parts*> all;
    for (std::size_t seed = 0; seed < runs.size(); ++seed) {
      for (std::size_t part = 0; !runs[seed]->layers.empty() && part < count; ++part)
        seeds[seed].points.push_back({part, value_of(*runs[seed], part)});
      all.push_back(&seeds[seed]);
    }
    Series series = spread_series(name, runs[0]->colour, spread_over_seeds(all, &Part::value), 1);
    series.kind = Series::Kind::dotted_line;
    if (!series.points.empty()) plot.series.push_back(std::move(series));
  }
  return plot;
}

std::optional<double> per_cent_of(const WeightCensus& census, Count part) {
  return census.weights > 0 ? std::optional(100 * census.share(part)) : std::nullopt;
}

XyPlot layer_plot(const TrainingResult& training, const char* axis,
                  std::optional<double> (*value_of)(const LayerPoint&)) {
  std::size_t layers = 0;
  for (const TrainingRun& run : training.runs) layers = std::max(layers, run.layers.size());
  return parts_plot(training, {.x = {"Layer", AxisScale::whole}, .y = {axis}, .y_from_zero = true}, layers,
                    [&](const TrainingRun& run, std::size_t layer) { return value_of(run.layers[layer]); });
}

XyPlot place_plot(const TrainingResult& training, const char* axis,
                  std::array<Count, WeightCensus::kBins> WeightCensus::* bins) {
  XyPlot plot = parts_plot(
      training,
      {.x = {"Place from one level to the next"}, .y = {axis}, .x_range = Span{0, 1}, .y_from_zero = true},
      WeightCensus::kBins, [&](const TrainingRun& run, std::size_t bin) {
        return per_cent_of(run.census, (run.census.*bins)[bin]);
      });
  for (Series& series : plot.series) {
    for (std::vector<Point>* points : {&series.points, &series.band_low, &series.band_high}) {
      for (Point& point : *points) point.x = WeightCensus::middle_of(static_cast<std::size_t>(point.x));
    }
  }
  return plot;
}

}  // namespace

std::vector<Figure> training_figures(const TrainingResult& training) {
  const TextTraining* text = training.text.get();
  const std::string caption = fmt::format(
      "{} · {}", text != nullptr ? text->subject : "Handwritten digits (Alpaydin and Kaynak, CC BY 4.0)",
      training.quantization());
  const bool is_fine_tuning = text != nullptr && text->task.model;
  std::vector<Figure> figures = {
      {"training-loss", "Training loss", caption,
       training_plot(training, &TrainingPoint::loss,
                     {"Training loss", is_fine_tuning ? AxisScale::linear : AxisScale::log10}, 1)},
      text != nullptr
          ? Figure{"training-eval-loss", "Loss on held-out text", caption, held_out_plot(training)}
          : Figure{"training-test-accuracy", "Test accuracy", caption,
                   training_plot(training, &TrainingPoint::test_accuracy, {"Test accuracy, %"}, 100)},
      {"training-dead-share", "Share of weights that get no gradient", caption,
       training_plot(training, &TrainingPoint::dead_share, {"Dead weights, %"}, 100)},
      {"training-flip-rate", "Share of codes that flip in an update", caption,
       training_plot(training, &TrainingPoint::flip_rate, {"Flipped codes, %"}, 100)}};
  if (training.is_from_version_1()) return figures;
  const std::string latest = fmt::format("{} · after {} updates", caption, training.steps_done);
  figures.insert(
      figures.end(),
      {{"training-oscillation", "Share of weights that oscillate", caption,
        training_plot(training, &TrainingPoint::oscillating_share, {"Oscillating weights, %"}, 100)},
       {"training-places", "Where the weights lie between two levels", latest,
        place_plot(training, "All weights, %", &WeightCensus::places)},
       {"training-oscillating-places", "Where the oscillating weights lie", latest,
        place_plot(training, "Oscillating, % of all", &WeightCensus::oscillating_places)},
       {"training-layer-dead-share", "Weights that get no gradient, by layer", latest,
        layer_plot(training, "Dead weights, %",
                   [](const LayerPoint& layer) { return per_cent_of(layer.census, layer.census.dead); })},
       {"training-layer-gradient-norm", "The gradient's norm, by layer", latest,
        layer_plot(training, "Gradient norm", [](const LayerPoint& layer) { return layer.gradient_norm; })}});
  return figures;
}

}  // namespace quantscope
