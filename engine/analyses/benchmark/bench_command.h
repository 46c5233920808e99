// The command `bench`, and the Benchmark page.
#pragma once

#include "engine/analyses/benchmark/benchmark_report.h"
#include "engine/analyses/context.h"

namespace quantscope {

struct BenchmarkOptions : BenchmarkRequest {
  static constexpr const char* kCommand = "bench";
  std::optional<std::filesystem::path> baseline;

  OptionFields fields();
};

// Each kernel has the figures "KERNEL-by-size" and "KERNEL-by-threads".
Result run_bench(const BenchmarkOptions& options, Context& context);

// Its second half. There must be rows.
Result benchmark_result(const BenchmarkRows& rows, const Invocation& command,
                        const std::optional<Baseline>& baseline, const FormatColours& colours,
                        bool is_partial);
// Returns a run's timings against another baseline, which was read from `path`, or against none.
Result compared_benchmark(const Result& run, const std::optional<Baseline>& baseline, const std::string& path,
                          const FormatColours& colours);

}  // namespace quantscope
