#include "engine/analyses/benchmark/bench_command.h"

#include <algorithm>

#include "engine/analyses/benchmark/benchmark_figures.h"
#include "engine/analyses/benchmark/model_workloads.h"
#include "engine/checkpoints/load_format.h"
#include "engine/core/text.h"

namespace quantscope {

OptionFields BenchmarkOptions::fields() {
  return {
      option(kernels, "kernel", "NAME", join(kernel_names(), ", ") + "; may repeat. Default: the first seven")
          .one_of(kernel_names())
          .shown_as("Kernels"),
      option(formats, "format", "SPEC", "May repeat. Default: int8, nf4")
          .spelled_by(with_levels_inlined)
          .shown_as("Formats"),
      option(estimators, "estimator", "NAME", "For the kernel ste; may repeat. Default: lsq-paper")
          .shown_as("Estimators"),
      option(optimizers, "optimizer", "SPEC", "For the kernel adam; may repeat. Default: adam32, adam8")
          .shown_as("Optimizers"),
      option(packings, "packing", "NAME",
             "For the kernel decode: " + join(kBenchmarkPackings, ", ") + "; may repeat. Default: all")
          .one_of(kBenchmarkPackings)
          .shown_as("Packings"),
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
          .incidental()
          .shown_as("Baseline"),
      option(overlays, "overlay", "FILE",
             "A report of another machine, which the charts show too; may repeat")
          .incidental()
          .shown_as("Overlays"),
      seed_field(seed, "The seed of the values (default 0)")};
}

Result benchmark_result(const BenchmarkRows& rows, const Invocation& command, const OtherBenchmarks& others,
                        const FormatColours& colours, bool is_partial) {
  return {.finding = (is_partial ? "So far: " : "") + benchmark_finding(rows, others.baseline),
          .warnings = is_partial ? Notices() : benchmark_warnings(rows, others),
          .notes = benchmark_notes(rows),
          .tables = {{"benchmark", command, benchmark_table(rows, others.baseline)}},
          .figures = benchmark_figures(rows, others, colours),
          .extent = counted(rows.size(), "timing"),
          .is_partial = is_partial};
}

Result compared_benchmark(const Result& run, const OtherBenchmarks& others, const FormatColours& colours) {
  const NamedTable& timings = run.tables.front();
  const BenchmarkRows rows = benchmark_rows(timings.table);
  if (rows.empty()) return run;
  Invocation command =
      with_argument(timings.command, "baseline", others.baseline ? others.baseline->path.string() : "");
  command.arguments.erase("overlay");
  for (const SavedBenchmark& overlay : others.overlays) command.arguments["overlay"].push_back(overlay.path);
  Result result = benchmark_result(rows, command, others, colours, run.is_partial);
  for (const Notice& note : run.notes) {
    if (std::ranges::count(result.notes, note) == 0) result.notes.push_back(note);
  }
  result.inputs = run.inputs;
  if (others.baseline) result.inputs.push_back(others.baseline->path);
  for (const SavedBenchmark& overlay : others.overlays) result.inputs.push_back(overlay.path);
  return result;
}

Result run_bench(const BenchmarkOptions& options, Context& context) {
  const OtherBenchmarks others = read_benchmarks(options.baseline, options.overlays);
  if (options.baseline) context.protect(Paths{*options.baseline});
  context.protect(options.overlays);
  context.protect(formats_from_files(options.formats));
  context.start();
  const Invocation command = invocation_of(options);
  const auto on_row = [&](const BenchmarkRows& so_far) {
    context.publish([&] { return benchmark_result(so_far, command, others, context.colours, true); });
  };
  Result result = benchmark_result(run_benchmark(options, context.control, on_row), command, others,
                                   context.colours, false);
  if (with_defaults(options).backends != Words{"auto"}) return result;
  if (const auto [gpu, problem] = backends().gpu_state(); gpu == nullptr)
    result.notes.emplace_back("CUDA was not timed: " + problem + ".");
  return result;
}

}  // namespace quantscope
