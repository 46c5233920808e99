#include "engine/analyses/run_figures.h"

namespace quantscope {

Series spread_series(const std::string& name, std::size_t colour, const std::vector<Spread>& spreads,
                     double factor) {
  Series series{.name = name, .colour = colour};
  const bool has_band = std::ranges::any_of(spreads, [](const Spread& spread) { return spread.seeds > 1; });
  for (const Spread& spread : spreads) {
    const auto x = static_cast<double>(spread.step);
    series.points.push_back({x, spread.mean * factor});
    if (!has_band) continue;
    series.band_low.push_back({x, spread.low * factor});
    series.band_high.push_back({x, spread.high * factor});
  }
  return series;
}

void mark_divergence(XyPlot& plot, const Series& series, std::optional<Count> step) {
  if (!step || series.points.empty()) return;
  const auto after = std::ranges::upper_bound(series.points, static_cast<double>(*step), {}, &Point::x);
  plot.annotations.push_back(
      {after == series.points.begin() ? *after : after[-1],
       plot.annotations.empty() ? series.name + " diverged at " + std::to_string(*step) : ""});
}

}  // namespace quantscope
