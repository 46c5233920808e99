#include "engine/workspace/figure_json.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

namespace quantscope {
namespace {

// Calls visit(key, member) for each member that is stored. Writing and reading both go through this one list.
template <class T, class Visit>
void each_member(T& part, const Visit& visit) {
  using Part = std::remove_const_t<T>;
  const auto all = [&](std::initializer_list<const char*> keys, auto&... members) {
    const auto* key = keys.begin();
    (visit(*key++, members), ...);
  };
  if constexpr (std::is_same_v<Part, Span>) {
    all({"low", "high"}, part.low, part.high);
  } else if constexpr (std::is_same_v<Part, PlotAxis>) {
    all({"title", "scale", "names"}, part.title, part.scale, part.names);
  } else if constexpr (std::is_same_v<Part, Series>) {
    all({"name", "kind", "colour", "bar_width", "dot_size", "dashed"}, part.name, part.kind, part.colour,
        part.bar_width, part.dot_size, part.dashed);
    all({"on_second_axis", "is_reference", "may_overshoot"}, part.on_second_axis, part.is_reference,
        part.may_overshoot);
    all({"rug_row", "rug_mark", "band_low", "band_high", "points"}, part.rug_row, part.rug_mark,
        part.band_low, part.band_high, part.points);
  } else if constexpr (std::is_same_v<Part, Annotation>) {
    all({"point", "text", "distance"}, part.point, part.text, part.distance);
  } else if constexpr (std::is_same_v<Part, XyPlot>) {
    all({"x", "y", "second_y", "x_range", "y_from_zero"}, part.x, part.y, part.second_y, part.x_range,
        part.y_from_zero);
    all({"placeholder", "annotations", "series"}, part.placeholder, part.annotations, part.series);
  } else if constexpr (std::is_same_v<Part, HeatGrid>) {
    all({"cell_height", "cell_width", "height", "width", "cells"}, part.cell_height, part.cell_width,
        part.height, part.width, part.cells);
  } else if constexpr (std::is_same_v<Part, HeatMap>) {
    all({"x", "y", "unit", "scale", "rows", "columns"}, part.x, part.y, part.unit, part.scale, part.rows,
        part.columns);
    all({"names", "name_colours", "grid"}, part.names, part.name_colours, part.overview);
  } else if constexpr (std::is_same_v<Part, StackedBars>) {
    all({"title", "unit", "bytes_per_unit", "limit", "limit_name"}, part.title, part.unit,
        part.bytes_per_unit, part.limit, part.limit_name);
    all({"landmarks", "bars", "parts"}, part.landmarks, part.bars, part.parts);
  } else if constexpr (std::is_same_v<Part, TradeOff>) {
    all({"at", "label", "group", "joined", "hollow"}, part.at, part.label, part.group, part.is_joined,
        part.is_hollow);
    all({"faint", "ringed", "featured", "y_error"}, part.is_faint, part.is_ringed, part.is_featured,
        part.y_error);
  } else if constexpr (std::is_same_v<Part, ShadedText>) {
    all({"unit", "darkest", "pieces", "values"}, part.unit, part.darkest, part.pieces, part.values);
  } else if constexpr (std::is_same_v<Part, TradeOffPlot>) {
    all({"x", "y", "joined_name", "groups", "lines", "points"}, part.x, part.y, part.joined_name, part.groups,
        part.lines, part.points);
  } else {
    all({"name", "title", "caption", "group", "finding"}, part.name, part.title, part.caption, part.group,
        part.finding);
  }
}

// The stored names of each enumeration, in its order.
std::vector<std::string> names_of(PlotAxis::Scale /*type*/) {
  return {"linear", "whole", "log10", "log2"};
}
std::vector<std::string> names_of(Series::Kind /*type*/) {
  return {"line", "dotted_line", "dots", "bars", "rules", "jumping_line", "backdrop"};
}
std::vector<std::string> names_of(HeatMap::Scale /*type*/) {
  return {"magnitude", "low_is_hot", "named"};
}
constexpr std::array kPlotKeys = {"xy_plot", "heat_map", "stacked_bars", "trade_offs", "shaded_text"};

template <class T>
void write_part(JsonWriter& out, const T& value) {
  if constexpr (std::is_same_v<T, std::string>) {
    out.text(value);
  } else if constexpr (std::is_floating_point_v<T>) {
    out.number(value);
  } else if constexpr (std::is_same_v<T, bool>) {
    out.word(value ? "true" : "false");
  } else if constexpr (std::is_integral_v<T>) {
    out.word(std::to_string(value));
  } else if constexpr (std::is_enum_v<T>) {
    out.text(names_of(value)[static_cast<std::size_t>(value)]);
  } else if constexpr (std::is_same_v<T, Point>) {
    out.open('[');
    out.number(value.x);
    out.number(value.y);
    out.close(']');
  } else if constexpr (requires { value.has_value(); }) {
    value ? write_part(out, *value) : out.word("null");
  } else if constexpr (requires { value.size(); }) {
    out.open('[');
    for (const auto& item : value) write_part(out, item);
    out.close(']');
  } else {
    out.open('{');
    each_member(value, [&](const char* key, const auto& member) { write_part(out.key(key), member); });
    out.close('}');
  }
}

// Returns false when the JSON is of another type.
template <class T>
bool restore_from(const Json& json, T& value) {
  if constexpr (std::is_same_v<T, std::string> || std::is_integral_v<T>) {
    const auto found = json_as<std::conditional_t<std::is_same_v<T, int>, Count, T>>(json);
    if (found) value = static_cast<T>(*found);
    return found.has_value();
  } else if constexpr (std::is_floating_point_v<T>) {
    const double number = json_as<double>(json).value_or(NAN);
    value = static_cast<T>(std::abs(number) > std::numeric_limits<T>::max() ? number * HUGE_VAL : number);
    return json.is_null() || !std::isnan(number);
  } else if constexpr (std::is_enum_v<T>) {
    const std::vector<std::string> names = names_of(value);
    const auto found = std::ranges::find(names, json_as<std::string>(json).value_or(""));
    value = static_cast<T>(found - names.begin());
    return found != names.end();
  } else if constexpr (std::is_same_v<T, Point>) {
    return json.is_array() && json.size() == 2 && restore_from(json[0], value.x) &&
           restore_from(json[1], value.y);
  } else if constexpr (requires { value.has_value(); }) {
    return json.is_null() || restore_from(json, value.emplace());
  } else if constexpr (requires { value.size(); }) {
    value.resize(json.is_array() ? json.size() : 0);
    for (std::size_t i = 0; i < value.size(); ++i) {
      if (!restore_from(json[i], value[i])) return false;
    }
    return json.is_array();
  } else {
    bool is_whole = json.is_object();
    each_member(value, [&](const char* key, auto& member) {
      is_whole = is_whole && restore_from(json_member(json, key), member);
    });
    return is_whole;
  }
}

bool can_draw(const XyPlot& plot) {
  return std::ranges::all_of(plot.series, [](const Series& series) {
    return std::ranges::is_sorted(series.points, {}, &Point::x) &&
           series.band_low.size() == series.band_high.size() &&
           (series.band_low.empty() || series.band_low.size() == series.points.size());
  });
}

bool can_draw(const HeatMap& map) {
  const HeatGrid& grid = map.overview;
  const auto is_named = [&](float cell) {
    return std::isnan(cell) || (cell >= 0 && cell < static_cast<float>(map.names.size()));
  };
  return grid.width > 0 && grid.cells.size() % grid.width == 0 &&
         grid.cells.size() / grid.width == grid.height && map.names.size() == map.name_colours.size() &&
         (map.scale != HeatMap::Scale::named || std::ranges::all_of(grid.cells, is_named));
}

bool can_draw(const StackedBars& plot) {
  return std::ranges::all_of(plot.parts,
                             [&](const Series& part) { return part.points.size() == plot.bars.size(); });
}

bool can_draw(const ShadedText& text) {
  return text.pieces.size() == text.values.size();
}

bool can_draw(const TradeOffPlot& plot) {
  return std::ranges::all_of(plot.points,
                             [&](const TradeOff& point) { return point.group < plot.groups.size(); });
}

}  // namespace

void write_figure(JsonWriter& out, const Figure& figure) {
  out.open('{');
  each_member(figure, [&](const char* key, const auto& member) { write_part(out.key(key), member); });
  std::visit([&](const auto& plot) { write_part(out.key(kPlotKeys[figure.plot.index()]), plot); },
             figure.plot);
  out.close('}');
}

std::optional<Figure> read_figure(const Json& object) {
  Figure figure;
  const auto has = [&](std::size_t kind) { return !json_member(object, kPlotKeys[kind]).is_null(); };
  if (has(1)) figure.plot = HeatMap();
  if (has(2)) figure.plot = StackedBars();
  if (has(3)) figure.plot = TradeOffPlot();
  if (has(4)) figure.plot = ShadedText();
  const Json& stored_plot = json_member(object, kPlotKeys[figure.plot.index()]);
  const auto restore_plot = [&](auto& plot) { return restore_from(stored_plot, plot) && can_draw(plot); };
  if (!restore_from(object, figure) || !std::visit(restore_plot, figure.plot)) return std::nullopt;
  return figure;
}

}  // namespace quantscope
