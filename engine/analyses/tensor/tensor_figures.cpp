#include "engine/analyses/tensor/tensor_figures.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/analyses/context.h"
#include "engine/analyses/model/model_analysis.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

using Scale = PlotAxis::Scale;

double real(Count count) {
  return static_cast<double>(count);
}

std::string range_text(const char* noun, Range range) {
  return range.size() == 1 ? fmt::format("{} {}", noun, range.begin)
                           : fmt::format("{}s {}–{}", noun, range.begin, range.end - 1);
}

std::string values_caption(const InspectedTensor& tensor) {
  return title_of(tensor.catalog()) + " · " + printable(tensor.view().info().name);
}

std::string caption_of(const InspectedTensor& tensor) {
  return values_caption(tensor) + " · " + tensor.candidate().label();
}

void add_sqnr(std::vector<Series>& series, double x, const ErrorMetrics& metrics) {
  series[0].points.push_back({x, metrics.sqnr_db().value_or(NAN)});
  series[1].points.push_back({x, metrics.median_row_sqnr_db.value_or(NAN)});
}

}  // namespace

Series histogram_bars(const Histogram& histogram) {
  Series bars{.kind = Series::Kind::bars, .bar_width = histogram.edge(1) - histogram.edge(0)};
  for (std::size_t bin = 0; bin < histogram.counts.size(); ++bin)
    bars.points.push_back({histogram.edge(bin) + bars.bar_width / 2, real(histogram.counts[bin])});
  return bars;
}

XyPlot TensorFigures::histogram_plot(const Histogram& histogram, const char* axis, const char* name) const {
  XyPlot plot{.x = {axis},
              .y = {"Count", Scale::whole},
              .series = {histogram_bars(histogram)},
              .x_range = Span{histogram.range.low, histogram.range.high},
              .y_from_zero = true};
  plot.series[0].name = name;
  plot.series[0].colour = colour_;
  plot.describe_x = [half = plot.series[0].bar_width / 2](double x) {
    return number_text(x - half) + " to " + number_text(x + half);
  };
  return plot;
}

Figure TensorFigures::values(const Histogram& histogram) const {
  XyPlot plot = histogram_plot(histogram, "Value", "Values");
  plot.series[0].colour = grey_colour(0);
  if (!histogram.levels.empty()) {
    const BlockRule::Kind block = tensor_.format().block_kind();
    const char* scope = block == BlockRule::Kind::tensor ? ""
                        : block == BlockRule::Kind::row  ? " in a typical row"
                                                         : " in a typical block";
    Series& levels = plot.series.emplace_back(
        Series{"Levels of " + tensor_.format().spec + scope, Series::Kind::rules, colour_});
    for (const float level : histogram.levels) levels.points.push_back({level});
  }
  return {"histogram", "Histogram of the values", caption_of(tensor_), std::move(plot)};
}

Figure TensorFigures::errors(const Histogram& histogram) const {
  return {"errors", "Histogram of the errors", caption_of(tensor_),
          histogram_plot(histogram, "Error (restored − original)", "Errors")};
}

Figure TensorFigures::profile(const std::vector<ProfileLine>& lines, Direction direction) const {
  const bool by_row = direction == Direction::rows;
  const char* noun = by_row != tensor_.is_transposed() ? "Row" : "Column";
  XyPlot plot{.x = {fmt::format("{} ({} channel)", noun, by_row ? "output" : "input"), Scale::whole},
              .y = {"Root mean square", Scale::log10},
              .series = {{.name = "Values"}, {.name = "Error", .colour = colour_}},
              .placeholder = "Every value is zero."};
  for (const ProfileLine& line : lines) {
    plot.series[0].points.push_back({real(line.covers.begin), line.metrics.rms().value_or(NAN)});
    plot.series[1].points.push_back({real(line.covers.begin), line.metrics.rmse().value_or(NAN)});
  }
  plot.describe_x = [noun, each = lines.front().covers.size(), end = lines.back().covers.end](double x) {
    const auto first = static_cast<Count>(x);
    return range_text(noun, {first, std::min(first + each, end)});
  };
  return {by_row ? "rows" : "columns", by_row ? "Error by output channel" : "Error by input channel",
          caption_of(tensor_), std::move(plot)};
}

Figure TensorFigures::codes(const std::vector<CodeUse>& uses) const {
  Series bars{"Values", Series::Kind::bars, colour_, {}, uses.size() > 64 ? 1 : 0.8};
  for (const CodeUse& use : uses)
    bars.points.push_back({static_cast<double>(use.code.code), real(use.count)});
  std::ranges::sort(bars.points, {}, &Point::x);
  return {
      "codes", "Use of each code", caption_of(tensor_),
      XyPlot{
          .x = {"Code", Scale::whole}, .y = {"Count", Scale::whole}, .series = {bars}, .y_from_zero = true}};
}

std::vector<Series> TensorFigures::sqnr_series() const {
  return {{"SQNR", Series::Kind::dotted_line, colour_},
          {.name = "Median row", .colour = colour_, .dashed = true}};
}

Figure TensorFigures::blocks(const std::vector<BlockPoint>& points) const {
  XyPlot plot{{"Values per scale", Scale::log2}, {"SQNR (dB)"}, {"Bits per weight"}, sqnr_series()};
  plot.series.push_back(
      {.name = "Bits per weight (right)", .kind = Series::Kind::dotted_line, .on_second_axis = true});
  const TensorView& view = tensor_.view();
  for (const BlockPoint& point : points) {
    add_sqnr(plot.series, real(point.block), point.metrics);
    plot.series[2].points.push_back(
        {real(point.block), bits_per_weight(point.bytes, view.size()).value_or(NAN)});
    if (point.block == tensor_.format().block_length(view.size(), view.columns()))
      plot.annotations = {{plot.series[0].points.back(), point.spec}};
  }
  return {"blocks", "SQNR at other block sizes", caption_of(tensor_), std::move(plot)};
}

Figure TensorFigures::clipping(const std::vector<ClipPoint>& points) const {
  XyPlot plot{.x = {"Clipping threshold", Scale::log10},
              .y = {"SQNR (dB)"},
              .series = sqnr_series(),
              .placeholder = "Every value is zero: there is nothing to clip."};
  for (const ClipPoint& point : points) add_sqnr(plot.series, point.threshold, point.metrics);
  const std::vector<Point>& curve = plot.series[0].points;
  if (const auto best = std::ranges::max_element(curve.rbegin(), curve.rend(), {}, &Point::y);
      best != curve.rend())
    plot.annotations = {
        {*best, best == curve.rbegin() ? "best: no clipping" : "best: " + number_text(best->x)}};
  return {"clipping", "SQNR against the clipping threshold", caption_of(tensor_), std::move(plot)};
}

void mark_largest(Figure& values, const Table& largest) {
  if (largest.rows == 0) return;
  const double value = largest.number(0, "value");
  std::get<XyPlot>(values.plot).annotations = {
      {{value, 1}, "largest: " + number_text(value) + " at " + largest.text(0, "index")}};
}

void overlay(Figure& first, const std::string& first_label, const Figure& second,
             const std::string& second_label) {
  auto& plot = std::get<XyPlot>(first.plot);
  std::vector<Series> added = std::get<XyPlot>(second.plot).series;
  std::erase_if(
      added, [](const Series& series) { return series.colour.value_or(grey_colour(0)) == grey_colour(0); });
  const auto name_after = [](std::vector<Series>& all, const std::string& label) {
    for (Series& series : all) {
      if (series.kind != Series::Kind::rules && series.colour != grey_colour(0) &&
          (series.colour || series.on_second_axis))
        series.name += ", " + label;
    }
  };
  name_after(plot.series, first_label);
  name_after(added, second_label);
  for (Series& series : added) {
    // Neither may hide the first format's bars or levels.
    if (series.kind == Series::Kind::bars) series.kind = Series::Kind::line;
    if (series.kind == Series::Kind::rules) std::tie(series.rug_row, series.rug_mark) = std::pair(0, NAN);
    plot.series.push_back(std::move(series));
  }
  first.caption += " and " + second_label;
}

HeatGrid heat_grid(const InspectedTensor& tensor, const TensorMap& map, bool of_errors) {
  const std::vector<float>& cells = of_errors ? map.errors : map.values;
  const auto [rows, columns] = map.region;
  if (!tensor.is_transposed())
    return {rows.begin, columns.begin, map.cell_height, map.cell_width, map.height, map.width, cells};
  HeatGrid grid{columns.begin, rows.begin, map.cell_width, map.cell_height, map.width, map.height, cells};
  for (Count i = 0; i < cells.size(); ++i) grid.cells[i % map.width * map.height + i / map.width] = cells[i];
  return grid;
}

Figure tensor_map_figure(const std::shared_ptr<const InspectedTensor>& tensor, const TensorMap& map,
                         bool of_errors) {
  const bool is_transposed = tensor->is_transposed();
  const Count height = is_transposed ? tensor->view().columns() : tensor->view().rows();
  const Count width = tensor->view().size() / height;
  const auto describe = [=](Count row, Count column, const HeatGrid& grid, std::size_t cell) {
    const TensorView& view = tensor->view();
    const Range rows{row, std::min(row + grid.cell_height, height)};
    const Range columns{column, std::min(column + grid.cell_width, width)};
    const std::string value =
        std::isnan(grid.cells[cell]) ? "not finite" : fmt::format("{:.7g}", grid.cells[cell]);
    Details details{range_text("Row", rows) + ", " + range_text("column", columns),
                    {{of_errors ? "Largest error" : "Largest value", value}}};
    if (rows.size() * columns.size() == 1)
      details.lines = {
          {"Index", index_text(view.index_at(is_transposed ? column * height + row : row * width + column))},
          {of_errors ? "Error" : "Value", value}};
    return details;
  };
  return {of_errors ? "error-map" : "value-map", of_errors ? "Error map" : "Value map",
          of_errors ? caption_of(*tensor) : values_caption(*tensor),
          HeatMap{.x = {is_transposed ? "Column (output channel)" : "Column (input channel)", Scale::whole},
                  .y = {is_transposed ? "Row (input channel)" : "Row (output channel)", Scale::whole},
                  .unit = of_errors ? "|error|" : "|value|",
                  .rows = height,
                  .columns = width,
                  .overview = heat_grid(*tensor, map, of_errors),
                  .describe = describe}};
}

}  // namespace quantscope
