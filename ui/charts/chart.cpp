// A chart's data, its ranges, and what the pointer finds in it.
#include "ui/charts/chart.h"

#include <QKeyEvent>
#include <algorithm>
#include <cmath>

#include "ui/charts/legend.h"
#include "ui/charts/series_geometry.h"

namespace quantscope::ui {
namespace {

constexpr Span kNoSpan{HUGE_VAL, -HUGE_VAL};

void widen(Span& span, double position) {
  span = {std::min(span.low, position), std::max(span.high, position)};
}

Span padded(Span span, double share) {
  const double margin = span.length() > 0 ? span.length() * share : std::max(std::abs(span.low) * share, 1.0);
  return {span.low - margin, span.high + margin};
}

const QPointF* point_at(const Series& series, double x) {
  const QPointF* point = nearest_in_x(series.points, x);
  if (!series.has_values() || point == nullptr || point->x() != x) return nullptr;
  const bool is_jump =
      series.kind == Series::Kind::jumping_line && point != &series.points.back() && point[1].x() == x;
  return is_jump ? point + 1 : point;
}

// Not a number where the series has no band.
Span band_at(const Series& series, const QPointF* point) {
  if (series.band_low.empty()) return {NAN, NAN};
  const auto index = static_cast<std::size_t>(point - series.points.data());
  return {series.band_low[index].y(), series.band_high[index].y()};
}

}  // namespace

void Chart::show_data(ChartData data, bool keep_view) {
  data_ = std::move(data);
  placed_ = data_.series;
  for (Series& series : placed_) {
    const PlotAxis& y = series.on_second_axis ? data_.second_y : data_.y;
    for (std::vector<QPointF>* points : {&series.points, &series.band_low, &series.band_high}) {
      for (QPointF& point : *points)
        point = {data_.x.position_of(point.x()),
                 series.kind == Series::Kind::rules ? 0 : y.position_of(point.y())};
      std::erase_if(*points, [](const QPointF& point) { return !std::isfinite(point.x() + point.y()); });
    }
  }
  if (placed_.size() < 2 && has_own_legend_) hidden_.clear();  // there is no legend to bring it back with
  forget_box();
  place(keep_view);
}

void Chart::place(bool keep_view) {
  const std::optional<Span> x = x_span();
  const PlotView home{x.value_or(Span{}), y_span(x.value_or(Span{}), false)};
  const double finest = data_.x.scale == PlotAxis::Scale::whole ? 2 : home.x.length() * 1e-7;
  set_frame({.x = data_.x, .y = data_.y, .placeholder = x ? QString() : data_.placeholder}, home,
            {finest, home.y.length() * 1e-7}, keep_view);
}

std::optional<Span> Chart::x_span() const {
  if (data_.x_range) return padded(*data_.x_range, 0.015);
  Span span = kNoSpan;
  for (const Series& series : placed_) {
    if (series.points.empty() || (series.kind == Series::Kind::rules && !series.rug_row)) continue;
    const double half = series.kind == Series::Kind::bars ? series.bar_width / 2 : 0;
    widen(span, series.points.front().x() - half);
    widen(span, series.points.back().x() + half);
  }
  if (span.low > span.high) return std::nullopt;
  return padded(span, 0.025);
}

Span Chart::y_span(Span x, bool second_axis) const {
  Span span = kNoSpan;
  for (const Series& series : placed_) {
    if (!is_shown(series) || !series.has_values() || series.may_overshoot ||
        series.on_second_axis != second_axis)
      continue;
    for (const std::vector<QPointF>* points : {&series.points, &series.band_low, &series.band_high}) {
      for (const QPointF& point : visible_part(*points, x)) widen(span, point.y());
    }
  }
  if (span.low > span.high) return {};
  if (!data_.y_from_zero || second_axis) return padded(span, 0.08);
  if (data_.y.scale != PlotAxis::Scale::log10 && span.low < 0)
    return padded({span.low, std::max(span.high, 0.0)}, 0.08);
  // On a logarithmic axis a count of one still has a bar.
  const double floor = data_.y.scale == PlotAxis::Scale::log10 ? -0.4 : 0;
  return {floor, span.high > floor ? floor + (span.high - floor) * 1.08 : floor + 1};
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
      if (series.points[i].x() != series.points[i - 1].x() || distance >= nearest) continue;
      nearest = distance;
      anchor.setX(series.points[i].x());
    }
  }
  return anchor;
}

void Chart::hide_series(const QSet<QString>& names) {
  hidden_ = names;
  place(true);
}

void Chart::toggle(std::size_t series) {
  if (!has_own_legend_) {
    Q_EMIT legend_key_pressed(series);
    return;
  }
  if (series >= placed_.size() || placed_.size() < 2) return;
  if (!hidden_.remove(placed_[series].name)) hidden_.insert(placed_[series].name);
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
                             [&](const QPointF& point) { return data_.x.position_of(point.x()) < position; });
    for (auto point = after == series.points.begin() ? after : after - 1;
         point != series.points.end() && point <= after; ++point) {
      if (!nearest || distance(point->x()) < distance(*nearest)) nearest = point->x();
    }
  }
  return nearest && view().x.holds(data_.x.position_of(*nearest)) ? nearest : std::nullopt;
}

QString Chart::x_text(double x) const {
  if (data_.describe_x) return data_.describe_x(x);
  const bool is_count = data_.x.scale == PlotAxis::Scale::whole || data_.x.scale == PlotAxis::Scale::log2;
  // Enough digits to tell the two ends of a deep zoom apart.
  const double depth = data_.x.scale == PlotAxis::Scale::linear ? std::abs(x) / view().x.length() : 0;
  const int digits = is_count ? 16 : 4 + static_cast<int>(std::log10(std::max(depth, 1.0)));
  return data_.x.title + ": " + (digits > 4 ? QString::number(x, 'g', digits) : number_text(x));
}

std::optional<ReadOut> Chart::read_out(QPointF pixel) const {
  const std::optional<double> x = nearest_x(pixel.x());
  if (!x) return std::nullopt;
  ReadOut shown{.title = x_text(*x),
                .highlight = {to_pixel({data_.x.position_of(*x), 0}).x(), area().top(), 0, area().height()}};
  for (const Series& series : data_.series) {
    const QPointF* point = is_shown(series) ? point_at(series, *x) : nullptr;
    if (point == nullptr) continue;
    const Span band = band_at(series, point);
    const QString range =
        band.length() > 0 ? QString(" (%1 to %2)").arg(number_text(band.low), number_text(band.high)) : "";
    shown.lines.push_back({series.name, number_text(point->y()) + range, colour_of(series)});
  }
  return shown;
}

void Chart::click(QPointF pixel) {
  toggle(series_at(legend_boxes(), pixel));
  const std::optional<double> x = area().contains(pixel) ? nearest_x(pixel.x()) : std::nullopt;
  if (!x) return;
  std::optional<std::pair<double, std::size_t>> nearest;
  for (std::size_t i = 0; i < data_.series.size(); ++i) {
    const QPointF* point = is_shown(data_.series[i]) ? point_at(data_.series[i], *x) : nullptr;
    if (point == nullptr) continue;
    const double distance = std::abs(data_.y.position_of(point->y()) - to_position(pixel).y());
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
    QPointF point;
    Span band;
  };
  std::vector<Row> rows;
  for (std::size_t i = 0; i < data_.series.size(); ++i) {
    for (const QPointF& point : data_.series[i].points)
      rows.push_back({i, point, band_at(data_.series[i], &point)});
  }
  const auto data = std::make_shared<const ChartData>(data_);
  std::vector<Field<Row>> fields = {
      {{"series"}, [data](const Row& row) { return data->series[row.series].name.toStdString(); }},
      {{"x"}, [](const Row& row) { return row.point.x(); }},
      {{"y"},
       [data](const Row& row) {
         const bool has_y =
             data->series[row.series].kind != Series::Kind::rules && !std::isnan(row.point.y());
         return has_y ? Cell(row.point.y()) : Cell();
       }},
      {{"label"}, [data](const Row& row) {
         return data->describe_x ? Cell(data->describe_x(row.point.x()).toStdString()) : Cell();
       }}};
  if (std::ranges::any_of(rows, [](const Row& row) { return !std::isnan(row.band.low); })) {
    for (const auto& [name, side] : {std::pair("low", &Span::low), std::pair("high", &Span::high)})
      fields.push_back({{name}, [edge = side](const Row& row) {
                          return std::isnan(row.band.*edge) ? Cell() : Cell(row.band.*edge);
                        }});
  }
  return make_table(std::move(rows), std::move(fields));
}

}  // namespace quantscope::ui
