// A benchmark as a table, and an earlier one read back from its CSV.
#pragma once

#include <filesystem>
#include <map>

#include "engine/analyses/benchmark/benchmark.h"

namespace quantscope {

// Median seconds.
using Baseline = std::map<BenchmarkCase, double>;

// Also as a spreadsheet saves it again. Throws, with the line, when the file is not such a report.
Baseline read_baseline(const std::filesystem::path& path);

// The earlier median of the same work, however its format was spelled.
std::optional<double> baseline_seconds(const Baseline& baseline, BenchmarkCase work);

// What the largest size says of each backend, and how the run compares with the baseline. There are rows.
std::string benchmark_finding(const BenchmarkRows& rows, const std::optional<Baseline>& baseline);

// With a baseline it gains `baseline_seconds` and `speedup`.
Table benchmark_table(BenchmarkRows rows, const std::optional<Baseline>& baseline = std::nullopt);

// Reads the timings back from such a table.
BenchmarkRows benchmark_rows(const Table& table);

}  // namespace quantscope
