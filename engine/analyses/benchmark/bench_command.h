// The command `bench`, and the Benchmark page.
#pragma once

#include "engine/analyses/benchmark/benchmark_report.h"
#include "engine/analyses/context.h"

namespace quantscope {

struct BenchmarkOptions : BenchmarkRequest {
  static constexpr const char* kCommand = "bench";
  std::optional<std::filesystem::path> baseline;
  std::vector<std::filesystem::path> overlays;

  OptionFields fields();
};

// Each kernel has the figures "KERNEL-by-size" and "KERNEL-by-threads".
Result run_bench(const BenchmarkOptions& options, Context& context);

// Its second half. There must be rows.
Result benchmark_result(const BenchmarkRows& rows, const Invocation& command, const OtherBenchmarks& others,
                        const FormatColours& colours, bool is_partial);
// Returns a run's timings beside other reports than those that it was run with.
Result compared_benchmark(const Result& run, const OtherBenchmarks& others, const FormatColours& colours);

}  // namespace quantscope
