#include "engine/results/figure.h"

#include <algorithm>
#include <cmath>

#include "engine/core/text.h"

namespace quantscope {

std::string StackedBars::length_text(double length) const {
  if (!(bytes_per_unit > 0)) return number_text(length);
  return short_bytes(static_cast<Count>(length > 0 ? std::min(length * bytes_per_unit, 1e19) : 0));
}

double ShadedText::opacity(std::size_t piece) const {
  const double share = values[piece] / darkest;
  return share > 0 ? 0.75 * std::sqrt(std::min(share, 1.0)) : 0;
}

std::string ShadedText::key() const {
  return "The shade grows with " + unit + ", and is strongest from " + number_text(darkest) + " on.";
}

bool Figure::has_data() const {
  if (const auto* text = std::get_if<ShadedText>(&plot)) return !text->pieces.empty();
  if (const auto* map = std::get_if<HeatMap>(&plot)) return !map->overview.cells.empty();
  if (const auto* bars = std::get_if<StackedBars>(&plot)) return !bars->bars.empty();
  if (const auto* trade_offs = std::get_if<TradeOffPlot>(&plot)) return !trade_offs->points.empty();
  const auto& chart = std::get<XyPlot>(plot);
  for (const Series& series : chart.series) {
    for (const Point& point : series.points) {
      if (series.has_values() && std::isfinite(chart.x.position_of(point.x) + chart.y.position_of(point.y)))
        return true;
    }
  }
  return false;
}

}  // namespace quantscope
