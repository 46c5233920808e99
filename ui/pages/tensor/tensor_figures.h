// The views of one tensor as the data of their figures.
#pragma once

#include "ui/charts/chart_data.h"
#include "ui/charts/heat_map_view.h"
#include "ui/pages/tensor/tensor_results.h"

namespace quantscope::ui {

struct ChartStyle {
  std::size_t colour = 0;
  bool log_counts = false;
};

ChartData tensor_chart(const TensorResults& results, const std::string& view, const ViewData& data,
                       ChartStyle style);

ChartData levels_chart(const Histogram& histogram, const Format& format, std::size_t colour);

HeatGrid heat_grid(const HeatMap& map, bool of_errors);
HeatMapData tensor_heat_map(const std::shared_ptr<const InspectedTensor>& tensor, const HeatMap& overview,
                            bool of_errors);

}  // namespace quantscope::ui
