// Times the kernels on this machine.
#pragma once

#include "engine/analyses/benchmark/workloads.h"
#include "engine/results/table.h"

namespace quantscope {

// In the order of Kernel.
const std::vector<std::string>& kernel_names();

// "read" or "copy": what memory allows this kernel at best.
std::string limit_kernel(const std::string& kernel);

// Every combination is run. An empty list means its default.
struct BenchmarkRequest {
  std::vector<std::string> kernels;
  std::vector<std::string> formats;
  std::vector<std::string> estimators;
  std::vector<std::string> optimizers;
  std::vector<Count> elements;
  std::vector<std::string> backends;  // `auto` is the processor and, where there is one, the GPU
  std::vector<Count> threads;
  Count repeats = 9;
  std::uint64_t seed = 0;
};

// Those that it would use.
BenchmarkRequest with_defaults(BenchmarkRequest options);

// What makes two timings, from any two runs, timings of the same work.
struct BenchmarkCase {
  std::string kernel;
  std::string variant;
  std::string backend;
  Count threads = 0;
  Count elements = 0;

  auto operator<=>(const BenchmarkCase&) const = default;
};

struct Timing {
  double median = 0;
  double least = 0;
  double most = 0;
};

struct BenchmarkRow {
  BenchmarkCase work;
  std::string device;
  // Of the machine and the program, whatever ran this row.
  std::string processor;
  std::string vector_width;
  std::string gpu;
  std::string version;
  Count repeats = 0;
  Timing seconds;
  std::optional<double> with_transfer_seconds;
  double gb_per_second = 0;
  double limit_share = 0;  // That speed over the speed of limit_kernel(), at the same size and thread count.

  [[nodiscard]] double limit_gb_per_second() const { return gb_per_second / limit_share; }
};

using BenchmarkRows = std::vector<BenchmarkRow>;

// Throws before any work when an option is out of range or a size does not fit in memory.
BenchmarkRows run_benchmark(BenchmarkRequest options, const JobControl& control,
                            const std::function<void(const BenchmarkRows& so_far)>& on_row = {});

}  // namespace quantscope
