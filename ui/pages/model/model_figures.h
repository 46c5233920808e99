// A model's result as the data of its figures.
#pragma once

#include "engine/analyses/model/summary.h"
#include "ui/charts/chart_data.h"
#include "ui/charts/heat_map_view.h"

namespace quantscope::ui {

// Those that the totals count: the chart's positions, in order.
std::vector<const TensorResult*> charted_tensors(const ModelResult& result);

// `metric` is the CSV name of a column, and there is a colour for each format.
ChartData model_chart(const ModelResult& result, const std::string& metric,
                      const std::vector<std::size_t>& colours);
// Its axes and cells.
HeatMapData layer_heat_frame(const LayerMap& map, const std::function<double(std::size_t tensor)>& value_of);
HeatMapData layer_heat_map(const ModelResult& result, const LayerMap& map, std::size_t format);

}  // namespace quantscope::ui
