#include "engine/results/figure_style.h"

#include <algorithm>
#include <cmath>

namespace quantscope {
namespace {

// Returns whether the scale has changed.
bool choose_scale(PlotAxis& axis, const AxisStyle& style, const AxisChoices& choices) {
  const bool wants_log = style.is_logarithmic.value_or(axis.is_logarithmic());
  if (!choices.has_scale || wants_log == axis.is_logarithmic()) return false;
  axis.scale = wants_log ? PlotAxis::Scale::log10 : PlotAxis::Scale::linear;
  return true;
}

}  // namespace

Span AxisStyle::span(const PlotAxis& axis, Span natural) const {
  if (!axis.names.empty()) return natural;
  const auto end_at = [&](std::optional<double> value, double otherwise) {
    const double position = axis.position_of(value.value_or(NAN));
    return std::isfinite(position) ? position : otherwise;
  };
  const Span chosen{end_at(from, natural.low), end_at(to, natural.high)};
  return chosen.length() > 0 && std::isfinite(chosen.length()) ? chosen : natural;
}

FigureKey key_of(const Figure& figure) {
  return {figure.name, figure.group, figure.caption};
}

std::vector<AxisChoices> axis_choices(const Figure& figure) {
  const auto choices = [](const PlotAxis& axis, bool has_scale) {
    return AxisChoices{axis, axis.names.empty(), axis.names.empty() && has_scale};
  };
  if (const auto* plot = std::get_if<XyPlot>(&figure.plot)) {
    // A bar's width is given for the axis that it was made for.
    const bool has_bars = std::ranges::any_of(plot->series, [](const Series& series) {
      return series.kind == Series::Kind::bars || series.kind == Series::Kind::backdrop;
    });
    return {choices(plot->x, !has_bars), choices(plot->y, true)};
  }
  if (const auto* plot = std::get_if<TradeOffPlot>(&figure.plot))
    return {choices(plot->x, true), choices(plot->y, true)};
  if (const auto* map = std::get_if<HeatMap>(&figure.plot))
    return {choices(map->x, false), choices(map->y, false)};
  if (const auto* bars = std::get_if<StackedBars>(&figure.plot))
    return {choices({bars->title + ", " + bars->unit}, false), {}};
  return {};
}

std::vector<std::string> series_names(const Figure& figure) {
  std::vector<std::string> names;
  const auto add = [&](const std::vector<Series>& all) {
    for (const Series& series : all) {
      if (std::ranges::count(names, series.name) == 0) names.push_back(series.name);
    }
  };
  if (const auto* plot = std::get_if<XyPlot>(&figure.plot)) add(plot->series);
  if (const auto* bars = std::get_if<StackedBars>(&figure.plot)) add(bars->parts);
  if (const auto* plot = std::get_if<TradeOffPlot>(&figure.plot)) {
    add(plot->groups);
    if (!plot->joined_name.empty()) add({{plot->joined_name}});
    add(plot->lines);
  }
  return names;
}

Figure restyled(Figure figure, const FigureStyle& style) {
  const std::vector<AxisChoices> axes = axis_choices(figure);
  const auto is_hidden = [&](const Series& series) { return style.hidden.contains(series.name); };
  figure.title = style.title.value_or(figure.title);
  if (!style.has_caption) figure.caption.clear();
  if (auto* plot = std::get_if<XyPlot>(&figure.plot)) {
    // An annotation goes with the series whose point it rings.
    std::erase_if(plot->annotations, [&](const Annotation& annotation) {
      return std::ranges::any_of(plot->series, [&](const Series& series) {
        return is_hidden(series) && std::ranges::any_of(series.points, [&](Point point) {
                 return point.x == annotation.point.x && point.y == annotation.point.y;
               });
      });
    });
    std::erase_if(plot->series, is_hidden);
    if (std::ranges::none_of(plot->series, &Series::on_second_axis)) plot->second_y = {};
    if (choose_scale(plot->x, style.x, axes[0])) plot->x_range.reset();
    // Only a count has a natural floor on a logarithmic axis.
    const bool is_count = plot->y.scale == PlotAxis::Scale::whole;
    if (choose_scale(plot->y, style.y, axes[1]) && plot->y.is_logarithmic() && !is_count)
      plot->y_from_zero = false;
  }
  if (auto* bars = std::get_if<StackedBars>(&figure.plot)) std::erase_if(bars->parts, is_hidden);
  if (auto* plot = std::get_if<TradeOffPlot>(&figure.plot)) {
    std::erase_if(plot->lines, is_hidden);
    std::erase_if(plot->points, [&](const TradeOff& point) {
      return is_hidden(plot->groups[point.group]) || point.at.x < style.x.from.value_or(-HUGE_VAL) ||
             point.at.x > style.x.to.value_or(HUGE_VAL);
    });
    choose_scale(plot->x, style.x, axes[0]);
    choose_scale(plot->y, style.y, axes[1]);
  }
  return figure;
}

}  // namespace quantscope
