// A chart's data, its ranges, and what the pointer finds in it.
#include "ui/charts/chart.h"

#include <QKeyEvent>
#include <algorithm>
#include <cmath>

#include "engine/results/plot_layout.h"
#include "ui/charts/legend.h"

namespace quantscope::ui {
namespace {

// Returns null where the series has no value at exactly this x.
const Point* point_at(const Series& series, double x) {
  const auto found = std::ranges::lower_bound(series.points, x, {}, &Point::x);
  if (!series.has_values() || found == series.points.end() || found->x != x) return nullptr;
  const Point* point = &*found;
  const bool is_jump =
      series.kind == Series::Kind::jumping_line && point != &series.points.back() && point[1].x == x;
  return is_jump ? point + 1 : point;
}

// Not a number where the series has no band.
Span band_at(const Series& series, const Point* point) {
  if (series.band_low.empty()) return {NAN, NAN};
  const auto index = static_cast<std::size_t>(point - series.points.data());
  return {series.band_low[index].y, series.band_high[index].y};
}

}  // namespace

void Chart::show_data(XyPlot data, bool keep_view) {
  data_ = std::move(data);
  placed_ = placed_series(data_);
  if (placed_.size() < 2 && has_own_legend_) hidden_.clear();  // there is no legend to bring it back with
  forget_box();
  place(keep_view);
}

void Chart::place(bool keep_view) {
  const std::optional<Span> x = x_span(data_, placed_);
  const PlotView home{x.value_or(Span{}), y_span(x.value_or(Span{}), false)};
  const double finest = data_.x.scale == PlotAxis::Scale::whole ? 2 : home.x.length() * 1e-7;
  set_frame({.x = data_.x, .y = data_.y, .placeholder = x ? "" : data_.placeholder}, home,
            {finest, home.y.length() * 1e-7}, keep_view);
}

Span Chart::y_span(Span x, bool second_axis) const {
  std::vector<const Series*> shown;
  for (const Series& series : placed_) {
    if (is_shown(series)) shown.push_back(&series);
  }
  return quantscope::y_span(data_, shown, x, second_axis);
}

void Chart::view_moved() {
  if (!is_boxed()) fit_y(y_span(view().x, false));
  second_span_ = y_span(view().x, true);
}

// A jump near the pointer stays in sight however deep the zoom goes.
QPointF Chart::anchor_at(QPointF pixel) const {
  QPointF anchor = to_position(pixel);
  double nearest = 8;
  for (const Series& series : placed_) {
    for (std::size_t i = 1;
         series.kind == Series::Kind::jumping_line && !series.is_reference && i < series.points.size(); ++i) {
      const double distance = std::abs(to_pixel(series.points[i]).x() - pixel.x());
      if (series.points[i].x != series.points[i - 1].x || distance >= nearest) continue;
      nearest = distance;
      anchor.setX(series.points[i].x);
    }
  }
  return anchor;
}

void Chart::hide_series(const SeriesNames& names) {
  hidden_ = names;
  place(true);
}

void Chart::toggle(std::size_t series) {
  if (!has_own_legend_) {
    Q_EMIT legend_key_pressed(series);
    return;
  }
  if (series >= placed_.size() || placed_.size() < 2) return;
  if (hidden_.erase(placed_[series].name) == 0) hidden_.insert(placed_[series].name);
  place(true);
}

// In the data's units, so that points with no position, such as an infinite SQNR, are found too.
std::optional<double> Chart::nearest_x(double pixel_x) const {
  const double position = to_position({pixel_x, 0}).x();
  const auto distance = [&](double x) { return std::abs(data_.x.position_of(x) - position); };
  std::optional<double> nearest;
  for (const Series& series : data_.series) {
    if (!is_shown(series) || !series.has_values()) continue;
    const auto after =
        std::partition_point(series.points.begin(), series.points.end(),
                             [&](const Point& point) { return data_.x.position_of(point.x) < position; });
    for (auto point = after == series.points.begin() ? after : after - 1;
         point != series.points.end() && point <= after; ++point) {
      if (!nearest || distance(point->x) < distance(*nearest)) nearest = point->x;
    }
  }
  return nearest && view().x.holds(data_.x.position_of(*nearest)) ? nearest : std::nullopt;
}

QString Chart::x_text(double x) const {
  if (data_.describe_x) return qt_text(data_.describe_x(x));
  if (x >= 0 && x < static_cast<double>(data_.x.names.size()) &&
      !data_.x.names[static_cast<std::size_t>(x)].empty())
    return qt_text(data_.x.title + ": " + data_.x.names[static_cast<std::size_t>(x)]);
  const bool is_count = data_.x.scale == PlotAxis::Scale::whole || data_.x.scale == PlotAxis::Scale::log2;
  // Enough digits to tell the two ends of a deep zoom apart.
  const double depth = data_.x.scale == PlotAxis::Scale::linear ? std::abs(x) / view().x.length() : 0;
  const int digits = is_count ? 16 : 4 + static_cast<int>(std::log10(std::max(depth, 1.0)));
  return qt_text(data_.x.title) + ": " +
         (digits > 4 ? QString::number(x, 'g', digits) : qt_text(number_text(x)));
}

std::optional<ReadOut> Chart::read_out(QPointF pixel) const {
  const std::optional<double> x = nearest_x(pixel.x());
  if (!x) return std::nullopt;
  ReadOut shown{.title = x_text(*x),
                .highlight = {to_pixel({data_.x.position_of(*x), 0}).x(), area().top(), 0, area().height()}};
  for (const Series& series : data_.series) {
    const Point* point = is_shown(series) ? point_at(series, *x) : nullptr;
    if (point == nullptr) continue;
    const Span band = band_at(series, point);
    const QString range =
        band.length() > 0
            ? QString(" (%1 to %2)").arg(qt_text(number_text(band.low)), qt_text(number_text(band.high)))
            : "";
    shown.lines.push_back({qt_text(series.name), qt_text(number_text(point->y)) + range, colour_of(series)});
  }
  return shown;
}

void Chart::click(QPointF pixel) {
  toggle(series_at(legend_boxes(), pixel));
  const std::optional<double> x = area().contains(pixel) ? nearest_x(pixel.x()) : std::nullopt;
  if (!x) return;
  std::optional<std::pair<double, std::size_t>> nearest;
  for (std::size_t i = 0; i < data_.series.size(); ++i) {
    const Point* point = is_shown(data_.series[i]) ? point_at(data_.series[i], *x) : nullptr;
    if (point == nullptr) continue;
    const double distance = std::abs(data_.y.position_of(point->y) - to_position(pixel).y());
    if (!nearest || distance < nearest->first) nearest = {distance, i};
  }
  if (nearest) Q_EMIT point_clicked(nearest->second, *x);
}

void Chart::keyPressEvent(QKeyEvent* event) {
  if (const std::optional<std::size_t> series = series_for_key(*event)) {
    toggle(*series);
  } else {
    Plot::keyPressEvent(event);
  }
}

Table Chart::table() const {
  struct Row {
    std::size_t series;
    Point point;
    Span band;
  };
  std::vector<Row> rows;
  for (std::size_t i = 0; i < data_.series.size(); ++i) {
    for (const Point& point : data_.series[i].points)
      rows.push_back({i, point, band_at(data_.series[i], &point)});
  }
  const auto data = std::make_shared<const XyPlot>(data_);
  std::vector<Field<Row>> fields = {
      {{"series"}, [data](const Row& row) { return data->series[row.series].name; }},
      {{"x"}, [](const Row& row) { return row.point.x; }},
      {{"y"},
       [data](const Row& row) {
         const bool has_y = data->series[row.series].kind != Series::Kind::rules && !std::isnan(row.point.y);
         return has_y ? Cell(row.point.y) : Cell();
       }},
      {{"label"},
       [data](const Row& row) { return data->describe_x ? Cell(data->describe_x(row.point.x)) : Cell(); }}};
  if (std::ranges::any_of(rows, [](const Row& row) { return !std::isnan(row.band.low); })) {
    for (const auto& [name, side] : {std::pair("low", &Span::low), std::pair("high", &Span::high)})
      fields.push_back({{name}, [edge = side](const Row& row) {
                          return std::isnan(row.band.*edge) ? Cell() : Cell(row.band.*edge);
                        }});
  }
  return make_table(std::move(rows), std::move(fields));
}

}  // namespace quantscope::ui
