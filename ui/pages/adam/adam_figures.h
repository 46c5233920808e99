#pragma once

#include "engine/analyses/adam/adam_comparison.h"
#include "ui/charts/chart_data.h"

namespace quantscope::ui {

// In the order of adam_chart_names(). A chart that the problem has no values for has no series.
QStringList adam_chart_names();
std::vector<ChartData> adam_charts(const AdamResult& result, const SizeComparison& size);

// For m and for v.
QStringList moment_chart_names();
std::vector<ChartData> moment_charts(const MomentPicture& picture);

}  // namespace quantscope::ui
