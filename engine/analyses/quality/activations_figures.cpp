#include "engine/analyses/quality/activations_figures.h"

#include <algorithm>
#include <cmath>

#include "engine/analyses/quality/group_map.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

using NamedGroups = std::vector<NamedGroup>;

// Returns the highest value of any weight of each group.
std::vector<double> highest_in_groups(const NamedGroups& groups, const SiteStatistics& inputs,
                                      const std::function<double(const InputStatistics&)>& value_of) {
  std::vector<double> values(groups.size(), NAN);
  for (std::size_t i = 0; i < groups.size(); ++i) {
    for (const WeightId& weight : groups[i].weights)
      values[i] = std::fmax(values[i], value_of(inputs.at({weight})));
  }
  return values;
}

XyPlot activation_error_plot(const NamedGroups& groups, const SiteStatistics& inputs,
                             const std::vector<Format>& formats, const FormatColours& colours) {
  XyPlot plot{.x = {"Inputs, by layer", PlotAxis::Scale::whole}, .y = {"SQNR (dB)"}};
  Words names;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    plot.x.names.push_back(i == 0 || groups[i].layer != groups[i - 1].layer ? std::to_string(*groups[i].layer)
                                                                            : "");
    names.push_back(printable(groups[i].name));
  }
  std::size_t spare = colours.size();
  for (std::size_t i = 0; i < formats.size(); ++i) {
    const std::string& key = formats[i].canonical;
    Series& series = plot.series.emplace_back(
        Series{formats[i].spec, Series::Kind::dots, colours.contains(key) ? colours.at(key) : spare++});
    for (const double negated :
         highest_in_groups(groups, inputs, [i](const InputStatistics& input) { return -input.sqnr_db(i); }))
      series.points.push_back({static_cast<double>(series.points.size()), -negated});
  }
  plot.describe_x = [names](double x) { return names[static_cast<std::size_t>(x)]; };
  return plot;
}

HeatMap channel_map(const NamedGroups& groups, const std::string& role, const SiteStatistics& inputs,
                    Count layers) {
  constexpr Count kMostCells = 256;
  HeatMap map{.x = {"Channel", PlotAxis::Scale::whole},
              .y = {"Layer", PlotAxis::Scale::whole},
              .unit = "Largest magnitude",
              .rows = layers};
  for (const NamedGroup& group : groups) {
    if (group.role == role)
      map.columns = std::max<Count>(map.columns, inputs.at({*group.weights.begin()}).absmax.size());
  }
  HeatGrid& grid = map.overview = {.cell_width = math::divide_up(map.columns, kMostCells), .height = layers};
  grid.width = math::divide_up(map.columns, grid.cell_width);
  grid.cells.assign(grid.width * layers, NAN);
  std::vector<Count> channels(grid.cells.size());
  for (const NamedGroup& group : groups) {
    for (const WeightId& weight : group.role == role ? group.weights : WeightGroup()) {
      const std::vector<float>& absmax = inputs.at({weight}).absmax;
      for (Count channel = 0; channel < absmax.size(); ++channel) {
        const Count cell = weight.layer * grid.width + channel / grid.cell_width;
        if (absmax[channel] <= grid.cells[cell]) continue;
        grid.cells[cell] = absmax[channel];
        channels[cell] = channel;
      }
    }
  }
  map.describe = [channels](Count layer, Count, const HeatGrid& shown, std::size_t cell) {
    return Details{"Layer " + std::to_string(layer) + ", channel " + std::to_string(channels[cell]),
                   {{"Largest magnitude", number_text(shown.cells[cell])}}};
  };
  return map;
}

}  // namespace

std::vector<Figure> activations_figures(const LanguageModel& model, const SiteStatistics& inputs,
                                        const std::vector<Format>& formats, const std::string& caption,
                                        const FormatColours& colours) {
  const NamedGroups groups = group_weights(model, GroupBy::tensor, [&](const WeightId& weight) {
    return is_layer_matrix(model, weight) && inputs.contains({weight});
  });
  const auto ratios = highest_in_groups(groups, inputs, &InputStatistics::outlier_ratio);
  std::vector<Figure> figures = {
      {"outliers", "Outliers by layer and role", caption, layer_role_map(groups, ratios, "Largest over RMS")},
      {"errors", "SQNR of each input", caption, activation_error_plot(groups, inputs, formats, colours)}};
  std::set<std::string> drawn;
  for (const NamedGroup& group : groups) {
    using enum WeightRole;
    const WeightRole role = group.weights.begin()->role;
    const bool repeats_input = role == key || role == value || role == expert_gate || role == expert_up ||
                               (role == up && model.places.contains({gate, false, *group.layer}));
    if (!repeats_input && drawn.insert(group.role).second)
      figures.push_back({"channels", "Channels of the input of " + printable(group.role), caption,
                         channel_map(groups, group.role, inputs, model.graph.layers.size()),
                         printable(group.role)});
  }
  return figures;
}

}  // namespace quantscope
