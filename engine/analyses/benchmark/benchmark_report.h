// Turns a benchmark into a table and sentences. There must be rows.
#pragma once

#include "engine/analyses/benchmark/saved_benchmark.h"
#include "engine/core/notice.h"

namespace quantscope {

// Describes each backend's speed at the largest size, and compares the run with the baseline.
std::string benchmark_finding(const BenchmarkRows& rows, const std::optional<SavedBenchmark>& baseline);
Notices benchmark_warnings(const BenchmarkRows& rows, const OtherBenchmarks& others);
// These say where and how the run was made.
Notices benchmark_notes(const BenchmarkRows& rows);

// Returns a row for each case. A baseline adds the columns of the speed-up.
Table benchmark_table(BenchmarkRows rows, const std::optional<SavedBenchmark>& baseline = std::nullopt);

}  // namespace quantscope
