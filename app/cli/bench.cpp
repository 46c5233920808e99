#include <limits>

#include "app/cli/output.h"
#include "app/cli/progress_line.h"
#include "engine/analyses/benchmark/benchmark_report.h"
#include "engine/core/text.h"
#include "engine/devices/backend_choice.h"
#include "engine/workspace/saved_run.h"

namespace quantscope::cli {
namespace {

void bench(const Arguments& arguments) {
  constexpr Count kAny = std::numeric_limits<Count>::max();
  BenchmarkRequest options{.kernels = arguments.all("--kernel"),
                           .formats = arguments.all("--format"),
                           .estimators = arguments.all("--estimator"),
                           .optimizers = arguments.all("--optimizer"),
                           .elements = arguments.counts("--elements", 0, kAny),
                           .backends = arguments.all("--backend", {"auto"}),
                           .threads = arguments.counts("--threads", 1, kMostThreads),
                           .seed = arguments.count("--seed", 0, kAny).value_or(0)};
  options.repeats = arguments.count("--repeats", 0, kAny).value_or(options.repeats);

  std::optional<Baseline> baseline;
  if (arguments.has("--baseline")) baseline = read_baseline(arguments.text("--baseline"));
  const std::vector<std::string> inputs = arguments.all("--baseline");
  const Output output(arguments, {inputs.begin(), inputs.end()});
  const BenchmarkRows rows = run_benchmark(options, {arguments.interrupt(), terminal_progress()});
  arguments.outcome().run = std::make_shared<const SavedRun>(SavedRun{rows});
  output.write(benchmark_table(rows, baseline));
  output.remark(benchmark_finding(rows, baseline));
  if (options.backends != std::vector<std::string>{"auto"}) return;
  if (const auto [gpu, problem] = backends().gpu_state(); gpu == nullptr)
    output.note({"CUDA was not timed: " + problem + "."});
}

}  // namespace

Command bench_command() {
  using enum Parameter::Kind;
  return {"bench",
          "Time the kernels on this machine, in every combination of the options",
          {{{"--kernel", repeated, "NAME", join(kernel_names(), ", ") + "; may repeat. Default: all",
             kernel_names()},
            {"--format", repeated, "SPEC", "May repeat. Default: int8, nf4"},
            {"--estimator", repeated, "NAME", "For the kernel ste; may repeat. Default: lsq-paper"},
            {"--optimizer", repeated, "SPEC", "For the kernel adam; may repeat. Default: adam32, adam8"},
            {"--elements", repeated, "N", "Float32 values; may repeat. Default: 33554432"},
            {"--backend", repeated, "NAME", "May repeat. Default: auto, which is cpu and, with a GPU, cuda",
             backend_names()},
            {"--threads", repeated, "N", "May repeat. Default: one for each core"},
            {"--repeats", value, "R",
             "Timed samples of each. Default: " + std::to_string(BenchmarkRequest().repeats)},
            {"--baseline", value, "FILE", "An earlier report: adds its times and today's speed-up"},
            {"--seed", value, "N", "The seed of the values (default 0)"}},
           output_parameters()},
          {"--csv report.csv", "--kernel analyze --format nf4 --elements 1048576 --threads 1 --threads 2",
           "--baseline report.csv"},
          bench};
}

}  // namespace quantscope::cli
