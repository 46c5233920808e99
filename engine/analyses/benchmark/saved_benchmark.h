// Reads a benchmark back from its CSV, or from a table in a workspace.
#pragma once

#include <filesystem>

#include "engine/analyses/benchmark/benchmark.h"

namespace quantscope {

struct SavedBenchmark {
  std::filesystem::path path;
  BenchmarkRows rows;  // A figure that the file lacks is zero or empty.

  // Returns the timing of the same work, even if its spec was spelled differently, or null.
  [[nodiscard]] const Timing* find(const BenchmarkCase& work) const;
};

// The reports that a run is shown beside.
struct OtherBenchmarks {
  std::optional<SavedBenchmark> baseline;
  std::vector<SavedBenchmark> overlays;
};

// Also accepts files that a spreadsheet has saved again. Throws, naming the line, if one is not a benchmark's
// CSV.
OtherBenchmarks read_benchmarks(const std::optional<std::filesystem::path>& baseline,
                                const std::vector<std::filesystem::path>& overlays);

// Reads the timings back from a table that benchmark_table() made.
BenchmarkRows benchmark_rows(const Table& table);

}  // namespace quantscope
