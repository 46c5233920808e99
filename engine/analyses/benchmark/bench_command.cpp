#include "engine/analyses/benchmark/bench_command.h"

#include <algorithm>

#include "engine/analyses/benchmark/benchmark_figures.h"
#include "engine/checkpoints/load_format.h"
#include "engine/core/text.h"

namespace quantscope {

OptionFields BenchmarkOptions::fields() {
  return {option(kernels, "kernel", "NAME", join(kernel_names(), ", ") + "; may repeat. Default: all")
              .one_of(kernel_names())
              .shown_as("Kernels"),
          option(formats, "format", "SPEC", "May repeat. Default: int8, nf4")
              .spelled_by(with_levels_inlined)
              .shown_as("Formats"),
          option(estimators, "estimator", "NAME", "For the kernel ste; may repeat. Default: lsq-paper")
              .shown_as("Estimators"),
          option(optimizers, "optimizer", "SPEC", "For the kernel adam; may repeat. Default: adam32, adam8")
              .shown_as("Optimizers"),
          option(elements, "elements", "N", "Float32 values; may repeat. Default: 33554432")
              .within(0, UINT64_MAX),
          option(backends, "backend", "NAME", "May repeat. Default: auto, which is cpu and, with a GPU, cuda")
              .one_of(backend_names())
              .shown_as("Backends"),
          option(threads, "threads", "N", "May repeat. Default: one for each core")
              .within(1, kMostThreads)
              .shown_as("Threads"),
          option(repeats, "repeats", "R",
                 "Timed samples of each. Default: " + std::to_string(BenchmarkRequest().repeats))
              .within(0, UINT64_MAX)
              .shown_as("Repeats"),
          option(baseline, "baseline", "FILE", "An earlier report: adds its times and today's speed-up")
              .incidental(),
          seed_field(seed, "The seed of the values (default 0)")};
}

Result benchmark_result(const BenchmarkRows& rows, const Invocation& command,
                        const std::optional<Baseline>& baseline, const FormatColours& colours,
                        bool is_partial) {
  return {.finding = (is_partial ? "So far: " : "") + benchmark_finding(rows, baseline),
          .notes = {rows[0].processor + ", " + rows[0].vector_width + ".",
                    Notice("GB/s counts the bytes read and written in every pass that a format needs.")},
          .tables = {{"benchmark", command, benchmark_table(rows, baseline)}},
          .figures = benchmark_figures(rows, baseline, colours),
          .extent = counted(rows.size(), "timing"),
          .is_partial = is_partial};
}

Result compared_benchmark(const Result& run, const std::optional<Baseline>& baseline, const std::string& path,
                          const FormatColours& colours) {
  const NamedTable& timings = run.tables.front();
  const BenchmarkRows rows = benchmark_rows(timings.table);
  if (rows.empty()) return run;
  Result result = benchmark_result(rows, with_argument(timings.command, "baseline", baseline ? path : ""),
                                   baseline, colours, run.is_partial);
  for (const Notice& note : run.notes) {
    if (std::ranges::count(result.notes, note) == 0) result.notes.push_back(note);
  }
  result.inputs = run.inputs;
  if (baseline) result.inputs.emplace_back(path);
  return result;
}

Result run_bench(const BenchmarkOptions& options, Context& context) {
  std::optional<Baseline> baseline;
  if (options.baseline) {
    baseline = read_baseline(*options.baseline);
    context.protect(Paths{*options.baseline});
  }
  context.protect(formats_from_files(options.formats));
  context.start();
  const Invocation command = invocation_of(options);
  const auto on_row = [&](const BenchmarkRows& so_far) {
    context.publish([&] { return benchmark_result(so_far, command, baseline, context.colours, true); });
  };
  Result result = benchmark_result(run_benchmark(options, context.control, on_row), command, baseline,
                                   context.colours, false);
  if (with_defaults(options).backends != Words{"auto"}) return result;
  if (const auto [gpu, problem] = backends().gpu_state(); gpu == nullptr)
    result.notes.emplace_back("CUDA was not timed: " + problem + ".");
  return result;
}

}  // namespace quantscope
