#include "engine/analyses/quality/group_map.h"

#include <algorithm>
#include <cmath>

#include "engine/core/text.h"

namespace quantscope {

HeatMap layer_role_map(const std::vector<NamedGroup>& groups, const std::vector<double>& values,
                       const std::string& unit) {
  HeatMap map{.x = {"Layer", PlotAxis::Scale::whole}, .y = {{}, PlotAxis::Scale::whole}, .unit = unit};
  Count layers = 0;
  for (const NamedGroup& group : groups) {
    if (group.layer) layers = std::max(layers, *group.layer + 1);
    if (std::ranges::count(map.y.names, printable(group.role)) == 0)
      map.y.names.push_back(printable(group.role));
  }
  for (Count layer = 0; layer < layers; ++layer) map.x.names.push_back(std::to_string(layer));
  if (std::ranges::any_of(groups, [](const NamedGroup& group) { return !group.layer; }))
    map.x.names.emplace_back("none");
  map.rows = map.y.names.size();
  map.columns = map.x.names.size();
  map.overview = {
      .height = map.rows, .width = map.columns, .cells = std::vector<float>(map.rows * map.columns, NAN)};
  std::vector<Details> details(map.overview.cells.size(), {"No such tensor"});
  for (std::size_t i = 0; i < groups.size(); ++i) {
    const Count row = std::ranges::find(map.y.names, printable(groups[i].role)) - map.y.names.begin();
    const Count cell = row * map.columns + groups[i].layer.value_or(layers);
    map.overview.cells[cell] = static_cast<float>(values[i]);
    details[cell] = {printable(groups[i].name), {{unit, number_text(values[i])}}};
  }
  map.describe = [details](Count, Count, const HeatGrid&, std::size_t cell) { return details[cell]; };
  return map;
}

}  // namespace quantscope
