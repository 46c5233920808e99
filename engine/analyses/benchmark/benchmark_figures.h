// The figures of a benchmark.
#pragma once

#include "engine/analyses/benchmark/benchmark_report.h"
#include "engine/analyses/context.h"

namespace quantscope {

// For each kernel that was timed: its speed by size on the most threads, and by threads at the largest size.
std::vector<Figure> benchmark_figures(const BenchmarkRows& rows, const OtherBenchmarks& others,
                                      const FormatColours& colours);

}  // namespace quantscope
