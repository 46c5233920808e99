// Turns a benchmark into a table and a finding, and reads an earlier benchmark back from its CSV.
#pragma once

#include <filesystem>
#include <map>

#include "engine/analyses/benchmark/benchmark.h"

namespace quantscope {

// The median seconds of each case in an earlier run.
using Baseline = std::map<BenchmarkCase, double>;

// Also accepts a file that a spreadsheet has saved again. Throws, naming the line, if the file is not a
// benchmark's CSV.
Baseline read_baseline(const std::filesystem::path& path);

// Returns the earlier median of the same work, even if its spec was spelled differently.
std::optional<double> baseline_seconds(const Baseline& baseline, BenchmarkCase work);

// Describes each backend's speed at the largest size, and compares the run with the baseline. `rows` must not
// be empty.
std::string benchmark_finding(const BenchmarkRows& rows, const std::optional<Baseline>& baseline);

// Returns a row for each case. A baseline adds the columns `baseline_seconds` and `speedup`.
Table benchmark_table(BenchmarkRows rows, const std::optional<Baseline>& baseline = std::nullopt);

// Reads the timings back from a table that benchmark_table() made.
BenchmarkRows benchmark_rows(const Table& table);

}  // namespace quantscope
