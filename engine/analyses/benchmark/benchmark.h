// Times the kernels on this machine.
#pragma once

#include "engine/analyses/benchmark/timing.h"
#include "engine/analyses/benchmark/workloads.h"
#include "engine/results/table.h"

namespace quantscope {

// Returns the kernels' names, in the order of the Kernel enumeration.
const std::vector<std::string>& kernel_names();

// Returns "read" or "copy", whichever gives the memory limit with which this kernel is compared. It is empty
// for a kernel that arithmetic limits.
std::string limit_kernel(const std::string& kernel);

// Says what to time. Every combination is run, and an empty list selects its default.
struct BenchmarkRequest {
  std::vector<std::string> kernels;
  std::vector<std::string> formats;
  std::vector<std::string> estimators;
  std::vector<std::string> optimizers;
  std::vector<Count> elements;
  std::vector<std::string> backends;  // `auto` means the processor, and also the GPU if there is one
  std::vector<Count> threads;
  Count repeats = 9;
  std::uint64_t seed = 0;
  std::vector<std::string> packings;
};

// Returns the request with its empty lists replaced by their defaults.
BenchmarkRequest with_defaults(BenchmarkRequest options);

// Identifies the work that was timed, so that timings from different runs can be matched.
struct BenchmarkCase {
  std::string kernel;
  std::string variant;  // the spec of a format, an estimator or an optimizer; empty for read and copy
  std::string backend;
  Count threads = 0;
  Count elements = 0;

  auto operator<=>(const BenchmarkCase&) const = default;
};

// The machine and the program, whichever backend ran a row.
struct BenchmarkSetting {
  std::string processor;
  std::string vector_width;
  std::string gpu;
  std::string version;
  std::string date;  // when the run began
  std::string system;
  Count cores = 0;  // that the program may use
  std::string compiler;
  std::string commit;
};

// The measurements of one case.
struct BenchmarkRow {
  BenchmarkCase work;
  std::string device;
  BenchmarkSetting setting;
  Count repeats = 0;
  Timing seconds;
  std::optional<double> with_transfer_seconds;  // the median with the copies to and from a GPU
  double gb_per_second = 0;
  // This speed divided by that of limit_kernel(), at the same size and threads.
  std::optional<double> limit_share;
  std::optional<double> gflops;

  [[nodiscard]] double limit_gb_per_second() const { return gb_per_second / limit_share.value_or(NAN); }
};

using BenchmarkRows = std::vector<BenchmarkRow>;

// Calls `on_row` after each case. Throws before any work if an option is out of range or a size does not fit
// in memory.
BenchmarkRows run_benchmark(BenchmarkRequest options, const JobControl& control,
                            const std::function<void(const BenchmarkRows& so_far)>& on_row = {});

}  // namespace quantscope
