#include "engine/analyses/gradients/ste_figures.h"

#include <fmt/core.h>

#include <cmath>

#include "engine/analyses/context.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

using Scale = PlotAxis::Scale;

Series traced(const std::string& name, std::optional<std::size_t> colour, const Trace& trace) {
  return {name, Series::Kind::jumping_line, colour, trace};
}

// Bars for one tensor, or a dot for each of many.
XyPlot probe_plot(const std::shared_ptr<const ProbeResult>& probe, const char* axis,
                  std::optional<double> ProbeMetrics::* metric, double factor) {
  std::vector<const TensorProbe*> tensors;
  for (const TensorProbe& tensor : probe->tensors) {
    if (!tensor.kept && tensor.finite > 0) tensors.push_back(&tensor);
  }
  const bool is_single = tensors.size() == 1;
  XyPlot plot{.x = {is_single ? "Estimator" : "Tensor, in the model's order", Scale::whole},
              .y = {axis},
              .y_from_zero = is_single || factor > 1};
  const std::size_t count = probe->estimators.size();
  for (std::size_t i = 0; i < count; ++i) {
    Series& series = plot.series.emplace_back(
        Series{.name = probe->estimators[i].name,
               .kind = is_single ? Series::Kind::bars : Series::Kind::dots,
               .colour = probe->estimators[i].colour,
               .bar_width = 0.6,
               .dot_size = 1.5 - static_cast<double>(i + 1) / static_cast<double>(count) * 0.85});
    for (std::size_t at = 0; at < tensors.size(); ++at) {
      if (const std::optional<double> value = probe->metrics(*tensors[at], i).*metric)
        series.points.push_back({static_cast<double>(is_single ? i : at), *value * factor});
    }
    if (is_single) plot.x.names.push_back(series.name);
  }
  for (std::size_t at = 0; !is_single && at < tensors.size(); ++at)
    plot.tensors.push_back(
        static_cast<std::size_t>(tensors[at]->info - probe->source->catalog().tensors.data()));
  plot.describe_x = [probe, tensors](double x) {
    return printable(tensors[tensors.size() == 1 ? 0 : static_cast<std::size_t>(x)]->info->name);
  };
  return plot;
}

XyPlot error_against_step(const TensorLearning& learning) {
  XyPlot plot{.x = {"Step size", Scale::log10},
              .y = {"Mean squared error", learning.best.mse > 0 ? Scale::log10 : Scale::linear},
              .series = {{"Error"}},
              .x_range = Span{std::log10(learning.curve_range.low), std::log10(learning.curve_range.high)}};
  for (const StepError& point : learning.curve) plot.series[0].points.push_back({point.step, point.mse});
  for (const StepPath& path : learning.paths) {
    Series dots{path.estimator.name, Series::Kind::dots, path.estimator.colour};
    for (const StepError& point : path.points) dots.points.push_back({point.step, point.mse});
    std::ranges::sort(dots.points, {}, &Point::x);
    // The estimators that move the step are drawn on top of those that do not.
    plot.series.insert(path.estimator.learns_step() ? plot.series.end() : plot.series.begin() + 1,
                       std::move(dots));
  }
  const StepError& start = learning.paths.front().points.front();
  plot.annotations = {
      {{start.step, start.mse}, "start", 56},
      {{learning.best.step, learning.best.mse}, "minimum at " + number_text(learning.best.step)}};
  return plot;
}

XyPlot step_against_update(const TensorLearning& learning) {
  XyPlot plot{.x = {"Updates", Scale::whole}, .y = {"Step size"}};
  for (const StepPath& path : learning.paths) {
    Series& line =
        plot.series.emplace_back(Series{.name = path.estimator.name, .colour = path.estimator.colour});
    for (const StepError& point : path.points)
      line.points.push_back({static_cast<double>(line.points.size()), point.step});
  }
  Series best{.name = "Best", .points = plot.series.front().points, .dashed = true};
  for (Point& point : best.points) point.y = learning.best.step;
  plot.series.push_back(std::move(best));
  return plot;
}

}  // namespace

std::vector<Figure> curve_figures(const CurveRequest& request, Interval range, const CurveView& view) {
  constexpr Count kTracePoints = 480;
  const CurveTraces traces = trace_curves(request, range, kTracePoints);
  const auto frame = [&](const char* title) {
    return XyPlot{.x = {"x"}, .y = {title}, .x_range = Span{view.axis.low, view.axis.high}};
  };
  const SteSettings& settings = request.settings;
  const bool is_random = settings.quantizer.kind == GridKind::stochastic;
  std::array plots = {frame("Forward"), frame("Gradient, x"), frame("Gradient, s")};
  for (std::size_t i = 0; i < traces.estimators.size(); ++i) {
    const Estimator& estimator = request.estimators[i];
    const auto& [forward, input_gradient, step_gradient] = traces.estimators[i];
    plots[0].series.push_back(traced(estimator.name, estimator.colour, forward));
    plots[1].series.push_back(traced(estimator.name, estimator.colour, input_gradient));
    plots[2].series.push_back(traced(estimator.name, estimator.colour, step_gradient));
    for (std::size_t plot = 0; is_random && plot < plots.size(); ++plot) {
      plots[plot].series.back().kind = Series::Kind::dots;
      plots[plot].series.back().dot_size = 0.5;
    }
  }
  if (view.has_smoothed) {
    Series& smoothed = plots[1].series.emplace_back(traced("Smoothed", std::nullopt, traces.smoothed));
    smoothed.is_reference = true;
    smoothed.may_overshoot = settings.smoothing(request.step()).sharpness > 8;
  }
  if (view.has_difference) {
    Series& spikes = plots[1].series.emplace_back(traced("Central difference", std::nullopt, traces.numeric));
    spikes.is_reference = spikes.dashed = spikes.may_overshoot = true;
  }
  for (std::size_t i = 0; view.backdrop && i < plots.size(); ++i) {
    Series& values = plots[i].series.emplace_back(*view.backdrop);
    values.name = "Tensor's values";
    values.kind = Series::Kind::backdrop;
  }
  const std::string caption =
      fmt::format("{} · s = {:g} · g = {:g} · δ = {:g} · σ = {:g} · ● the value at a jump, ○ only its limit",
                  settings.grid().description(), request.step(), request.upstream, settings.delta,
                  settings.sigma.value_or(request.step() / 2));
  return {{"curves-forward", "The forward staircase", caption, std::move(plots[0])},
          {"curves-gradient-for-x", "Gradient for x", caption, std::move(plots[1])},
          {"curves-gradient-for-the-step", "Gradient for the step", caption, std::move(plots[2])}};
}

std::vector<Figure> probe_figures(const ProbeResult& probe) {
  const auto owner = std::make_shared<const ProbeResult>(probe);
  const std::string caption =
      fmt::format("{} · {}", title_of(probe.source->catalog()), probe.grid.description());
  return {{"dead_share", "Share of values that get no gradient", caption,
           probe_plot(owner, "Values with no gradient, %", &ProbeMetrics::dead_share, 100)},
          {"clipped_share", "Share of values outside the codes", caption,
           probe_plot(owner, "Values outside the codes, %", &ProbeMetrics::clipped_share, 100)},
          {"grad_norm_ratio", "The gradient's norm, relative to the upstream norm", caption,
           probe_plot(owner, "Gradient's norm over the upstream norm", &ProbeMetrics::norm_ratio, 1)},
          {"cosine_to_smoothed", "The gradient's cosine to the smoothed derivative", caption,
           probe_plot(owner, "Cosine to the smoothed derivative", &ProbeMetrics::cosine, 1)},
          {"grad_scale", "Gradient for the step size", caption,
           probe_plot(owner, "Gradient for the step", &ProbeMetrics::step_gradient, 1)}};
}

std::vector<Figure> learning_figures(const LearningResult& learning) {
  if (learning.tensors.empty()) return {};
  const TensorLearning& largest = *std::ranges::max_element(
      learning.tensors, {}, [](const TensorLearning& tensor) { return tensor.info->elements; });
  const std::string caption =
      fmt::format("{} · {} · {}{}", title_of(learning.source->catalog()), printable(largest.info->name),
                  learning.grid.description(), learning.has_row_steps ? " · the mean step of the rows" : "");
  return {{"error-against-step", "Error against step", caption, error_against_step(largest)},
          {"step-path", "The step's path", caption, step_against_update(largest)}};
}

}  // namespace quantscope
