#include "ui/pages/tensor/tensor_figures.h"

#include <algorithm>
#include <cmath>

#include "engine/analyses/model/model_analysis.h"
#include "ui/models/qt_text.h"

namespace quantscope::ui {
namespace {

using enum PlotAxis::Scale;
using enum Series::Kind;

double real(Count count) {
  return static_cast<double>(count);
}

QString range_text(const char* noun, Range range) {
  if (range.size() == 1) return QString("%1 %2").arg(noun).arg(range.begin);
  return QString("%1s %2–%3").arg(noun).arg(range.begin).arg(range.end - 1);
}

// The tensor's SQNR and its median row's, against whatever `x_of` gives.
template <class Point, class X>
std::vector<Series> sqnr_series(const std::vector<Point>& points, std::size_t colour, const X& x_of) {
  std::vector<Series> series = {{.name = "SQNR", .kind = dotted_line, .colour = colour},
                                {.name = "Median row", .colour = colour, .dashed = true}};
  for (const Point& point : points) {
    series[0].points.emplace_back(x_of(point), point.metrics.sqnr_db().value_or(NAN));
    series[1].points.emplace_back(x_of(point), point.metrics.median_row_sqnr_db.value_or(NAN));
  }
  return series;
}

ChartData counts_chart(PlotAxis x, ChartStyle style) {
  return {.x = std::move(x), .y = {"Count", style.log_counts ? log10 : whole}, .y_from_zero = true};
}

ChartData histogram_chart(const Histogram& histogram, PlotAxis x, const QString& name, ChartStyle style) {
  const double width = histogram.edge(1) - histogram.edge(0);
  Series counts{.name = name, .kind = bars, .colour = style.colour, .bar_width = width};
  for (std::size_t bin = 0; bin < histogram.counts.size(); ++bin)
    counts.points.emplace_back(histogram.edge(bin) + width / 2, real(histogram.counts[bin]));
  ChartData chart = counts_chart(std::move(x), style);
  chart.series = {counts};
  chart.describe_x = [width](double at) {
    return number_text(at - width / 2) + " to " + number_text(at + width / 2);
  };
  return chart;
}

void add_levels(ChartData& chart, const Histogram& histogram, const Format& format) {
  if (histogram.levels.empty()) return;
  const char* scope = format.block.kind == BlockRule::Kind::tensor ? ""
                      : format.block.kind == BlockRule::Kind::row  ? " in a typical row"
                                                                   : " in a typical block";
  Series& levels =
      chart.series.emplace_back(Series{.name = "Levels of " + qt_text(format.spec) + scope, .kind = rules});
  for (const float level : histogram.levels) levels.points.emplace_back(level, 0);
}

struct ChartMaker {
  const TensorResults& results;
  const std::string& view;
  ChartStyle style;

  ChartData operator()(const Histogram& histogram) const {
    const bool of_values = view == "histogram";
    ChartData chart = histogram_chart(histogram, {of_values ? "Value" : "Error (restored − original)"},
                                      of_values ? "Values" : "Errors", style);
    const Interval whole_range = std::get<Histogram>(results.views.at(view)->data).range;
    chart.x_range = {whole_range.low, whole_range.high};
    if (const std::vector<LargeValue>* largest = results.largest();
        of_values && largest != nullptr && !largest->empty()) {
      const LargeValue& top = largest->front();
      chart.annotations = {
          {{top.value, 1}, "largest: " + number_text(top.value) + " at " + qt_text(index_text(top.index))}};
    }
    add_levels(chart, histogram, results.tensor->format());
    return chart;
  }

  ChartData operator()(const std::vector<ProfileLine>& lines) const {
    const bool by_row = view == "rows";
    ChartData chart{.x = {by_row ? "Row (output channel)" : "Column (input channel)", whole},
                    .y = {"Root mean square", log10},
                    .series = {{.name = "Values"}, {.name = "Error", .colour = style.colour}},
                    .placeholder = "Every value is zero."};
    for (const ProfileLine& each : lines) {
      chart.series[0].points.emplace_back(real(each.covers.begin), each.metrics.rms().value_or(NAN));
      chart.series[1].points.emplace_back(real(each.covers.begin), each.metrics.rmse().value_or(NAN));
    }
    chart.describe_x = [by_row, each = lines.front().covers.size(), end = lines.back().covers.end](double x) {
      const auto first = static_cast<Count>(x);
      return range_text(by_row ? "Row" : "Column", {first, std::min(first + each, end)});
    };
    return chart;
  }

  ChartData operator()(const std::vector<CodeUse>& codes) const {
    ChartData chart = counts_chart({"Code", whole}, style);
    chart.series = {
        {.name = "Values", .kind = bars, .colour = style.colour, .bar_width = codes.size() > 64 ? 1 : 0.8}};
    for (const CodeUse& use : codes) chart.series[0].points.emplace_back(use.code.code, real(use.count));
    std::ranges::sort(chart.series[0].points, {}, &QPointF::x);
    return chart;
  }

  ChartData operator()(const std::vector<BlockPoint>& points) const {
    ChartData chart{.x = {"Values per scale", log2},
                    .y = {"SQNR (dB)"},
                    .second_y = {"Bits per weight"},
                    .series = sqnr_series(points, style.colour,
                                          [](const BlockPoint& point) { return real(point.block); })};
    Series size{.name = "Bits per weight (right)", .kind = dotted_line, .on_second_axis = true};
    const TensorView& tensor = results.tensor->view();
    for (const BlockPoint& point : points) {
      size.points.emplace_back(real(point.block), bits_per_weight(point.bytes, tensor.size()).value_or(NAN));
      if (point.block == results.tensor->format().block_length(tensor.size(), tensor.columns())) {
        chart.annotations = {
            {{real(point.block), point.metrics.sqnr_db().value_or(NAN)}, qt_text(point.spec)}};
      }
    }
    chart.series.push_back(std::move(size));
    return chart;
  }

  ChartData operator()(const std::vector<ClipPoint>& points) const {
    ChartData chart{
        .x = {"Clipping threshold", log10},
        .y = {"SQNR (dB)"},
        .series = sqnr_series(points, style.colour, [](const ClipPoint& point) { return point.threshold; }),
        .placeholder = "Every value is zero: there is nothing to clip."};
    const std::vector<QPointF>& curve = chart.series[0].points;
    const auto best =
        std::max_element(curve.rbegin(), curve.rend(), [](QPointF a, QPointF b) { return a.y() < b.y(); });
    if (best == curve.rend()) return chart;
    chart.annotations = {
        {*best, best == curve.rbegin() ? "best: no clipping" : "best: " + number_text(best->x())}};
    return chart;
  }

  ChartData operator()(const std::vector<LargeValue>& /*values*/) const { return {}; }
};

}  // namespace

ChartData tensor_chart(const TensorResults& results, const std::string& view, const ViewData& data,
                       ChartStyle style) {
  return std::visit(ChartMaker{results, view, style}, data);
}

ChartData levels_chart(const Histogram& histogram, const Format& format, std::size_t colour) {
  ChartData chart = histogram_chart(histogram, {"Value"}, "Values", {colour});
  add_levels(chart, histogram, format);
  return chart;
}

HeatGrid heat_grid(const HeatMap& map, bool of_errors) {
  return {.first_row = map.region.rows.begin,
          .first_column = map.region.columns.begin,
          .cell_height = map.cell_height,
          .cell_width = map.cell_width,
          .height = map.height,
          .width = map.width,
          .cells = of_errors ? map.errors : map.values};
}

HeatMapData tensor_heat_map(const std::shared_ptr<const InspectedTensor>& tensor, const HeatMap& overview,
                            bool of_errors) {
  const auto describe = [tensor, of_errors](Count row, Count column, const HeatGrid& grid, std::size_t cell) {
    const TensorView& view = tensor->view();
    const Range rows{row, std::min(row + grid.cell_height, view.rows())};
    const Range columns{column, std::min(column + grid.cell_width, view.columns())};
    const float value = grid.cells[cell];
    const QString figure = std::isnan(value) ? "not finite" : QString::number(value, 'g', 7);
    ReadOut shown{range_text("Row", rows) + ", " + range_text("column", columns)};
    if (rows.size() * columns.size() > 1) {
      shown.lines = {{of_errors ? "Largest error" : "Largest value", figure}};
    } else {
      shown.lines = {{"Index", qt_text(index_text(view.index_at(row * view.columns() + column)))},
                     {of_errors ? "Error" : "Value", figure}};
    }
    return shown;
  };
  return {.x = {"Column", whole},
          .y = {"Row", whole},
          .unit = of_errors ? "|error|" : "|value|",
          .rows = tensor->view().rows(),
          .columns = tensor->view().columns(),
          .overview = heat_grid(overview, of_errors),
          .describe = describe};
}

}  // namespace quantscope::ui
