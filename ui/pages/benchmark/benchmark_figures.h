#pragma once

#include "engine/analyses/benchmark/benchmark_report.h"
#include "ui/charts/chart_data.h"
#include "ui/state/workspace.h"

namespace quantscope::ui {

enum class BenchmarkAxis : std::uint8_t { size, threads };

// One kernel's throughput along this axis, at the greatest value of the other, beside the memory limit.
ChartData benchmark_chart(const BenchmarkRows& rows, const std::optional<Baseline>& baseline,
                          const std::string& kernel, BenchmarkAxis axis, const Workspace& workspace);

}  // namespace quantscope::ui
