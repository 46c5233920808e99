#include "engine/analyses/benchmark/benchmark.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "engine/analyses/benchmark/model_workloads.h"
#include "engine/backends/cpu/cpu_backend.h"
#include "engine/checkpoints/load_format.h"
#include "engine/core/error.h"
#include "engine/core/machine.h"
#include "engine/core/text.h"
#include "engine/core/version.h"
#include "engine/devices/backend_choice.h"
#include "engine/formats/estimators.h"
#include "engine/formats/optimizers.h"
#include "engine/formats/registry.h"

namespace quantscope {
namespace {

constexpr Count kDefaultElements = Count{1} << 25U;
constexpr Count kMostRepeats = 100'000;
constexpr double kShortestSample = 2e-3;  // seconds; shorter work is repeated within a sample

Kernel kernel_named(const std::string& name) {
  const auto found = std::find(kernel_names().begin(), kernel_names().end(), name);
  if (found == kernel_names().end()) {
    throw Error(fmt::format("unknown kernel '{}'; the kernels are {}", name, join_as_prose(kernel_names())));
  }
  return static_cast<Kernel>(found - kernel_names().begin());
}

std::vector<Variant> variants_for(const BenchmarkRequest& options) {
  std::vector<std::string> formats;
  std::vector<std::string> estimators;
  std::vector<std::string> optimizers;
  for (const Format& format : load_formats(options.formats)) formats.push_back(format.spec);
  for (const Estimator& estimator : parse_estimators(options.estimators)) {
    if (!estimator.kernel) throw Error(estimator.name + " runs as a formula, so it has no kernel to time");
    estimators.push_back(estimator.name);
  }
  for (const Optimizer& optimizer : parse_optimizers(options.optimizers))
    optimizers.push_back(optimizer.spec);
  std::vector<Variant> variants;
  for (const std::string& name : options.kernels) {
    const Kernel kernel = kernel_named(name);
    if (kernel == Kernel::read || kernel == Kernel::copy) {
      variants.push_back({kernel});
      continue;
    }
    if (kernel == Kernel::matmul || kernel == Kernel::forward) {
      variants.push_back({kernel, "f32"});
      continue;
    }
    for (const std::string& spec : kernel == Kernel::ste      ? estimators
                                   : kernel == Kernel::adam   ? optimizers
                                   : kernel == Kernel::decode ? options.packings
                                                              : formats)
      variants.push_back({kernel, spec});
  }
  return variants;
}

struct Engine {
  const Backend* backend;
  Count threads;
  bool operator==(const Engine&) const = default;
};

std::vector<Engine> engines_for(const BenchmarkRequest& options) {
  std::vector<Engine> engines;
  const auto add = [&](const Backend* backend) {
    for (const Count threads : options.threads) {
      if (threads < 1 || threads > kMostThreads)
        throw Error(fmt::format("threads must be from 1 to {}, not {}", kMostThreads, threads));
      // A single thread queues all of a GPU's work, whatever thread count was asked for.
      const Engine engine{backend, backend->shares_host_memory() ? threads : 1};
      if (std::find(engines.begin(), engines.end(), engine) == engines.end()) engines.push_back(engine);
    }
  };
  for (const std::string& name : options.backends) {
    add(backends().choose(name).backend);
    if (const Backend* gpu = name == "auto" ? backends().gpu() : nullptr) add(gpu);
  }
  return engines;
}

void check_options(const BenchmarkRequest& options, const std::vector<Variant>& variants,
                   const std::vector<Engine>& engines) {
  if (options.repeats < 1 || options.repeats > kMostRepeats) {
    throw Error(fmt::format("repeats must be from 1 to {}, not {}", kMostRepeats, options.repeats));
  }
  const bool on_gpu = std::ranges::any_of(
      engines, [](const Engine& engine) { return !engine.backend->shares_host_memory(); });
  for (const Count elements : options.elements) {
    if (elements < 1 || elements > kMaxElements)
      throw Error(fmt::format("elements must be from 1 to 2^56, not {}", elements));
    Count needed = 0;
    for (const Variant& variant : variants) needed = std::max(needed, bytes_held(variant, elements));
    if (on_gpu) needed += elements * sizeof(float);  // a pinned copy of the input
    if (const Count available = available_memory(); needed > available) {
      throw Error(fmt::format("{} elements do not fit in memory: the benchmark needs {}, and {} is available",
                              elements, short_bytes(needed), short_bytes(available)));
    }
  }
}

// Times kernels on one tensor, with one backend and thread count. Each memory limit is measured only once.
class Trials {
 public:
  Trials(const BenchmarkTensor& tensor, Execution& execution, Count repeats)
      : tensor_(tensor), execution_(execution), repeats_(repeats) {}

  BenchmarkRow row(const Variant& variant) {
    BenchmarkRow result = variant.spec.empty() ? limit(variant.kernel) : measure(variant);
    if (const std::string name = limit_kernel(result.work.kernel); !name.empty())
      result.limit_share = result.gb_per_second / limit(kernel_named(name)).gb_per_second;
    return result;
  }

 private:
  const BenchmarkRow& limit(Kernel kernel) {
    if (!limits_.contains(kernel)) limits_[kernel] = measure({kernel});
    return limits_[kernel];
  }

  BenchmarkRow measure(const Variant& variant) {
    WorkerQueue worker(execution_.backend());
    const Workload workload = make_workload(variant, tensor_, execution_, worker);
    const Count size = tensor_.view().size();
    const auto [elements, bytes, operations] =
        workload.amount ? *workload.amount : Workload::Amount{size, bytes_moved(variant, size)};
    BenchmarkRow row{.work = {kernel_names()[static_cast<std::size_t>(variant.kernel)], variant.spec,
                              execution_.backend().name(), 0, elements},
                     .device = execution_.backend().device(),
                     .repeats = repeats_};
    row.seconds = sample(workload.run, worker.queue());
    if (workload.run_with_transfer)
      row.with_transfer_seconds = sample(workload.run_with_transfer, worker.queue()).median;
    row.gb_per_second = static_cast<double>(bytes) / row.seconds.median / 1e9;
    if (operations > 0) row.gflops = operations / row.seconds.median / 1e9;
    return row;
  }

  Timing sample(const std::function<void()>& run, Queue& queue) {
    queue.time(run);  // pays for page faults, thread start-up and code loading
    const double runs = std::ceil(kShortestSample / std::max(queue.time(run), 1e-7));
    std::vector<double> seconds;
    for (Count repeat = 0; repeat < repeats_; ++repeat) {
      execution_.check_stop();
      seconds.push_back(queue.time([&] {
        for (int i = 0; i < runs; ++i) run();
      }) / runs);
    }
    return timing_of(seconds);
  }

  const BenchmarkTensor& tensor_;
  Execution& execution_;
  Count repeats_;
  std::map<Kernel, BenchmarkRow> limits_;
};

}  // namespace

const std::vector<std::string>& kernel_names() {
  static const std::vector<std::string> names = {"read", "copy", "quantize", "dequantize", "analyze",
                                                 "ste",  "adam", "decode",   "matmul",     "forward"};
  return names;
}

std::string limit_kernel(const std::string& kernel) {
  if (kernel == "decode" || kernel == "matmul" || kernel == "forward") return {};
  return kernel == "read" || kernel == "analyze" ? "read" : "copy";
}

BenchmarkRequest with_defaults(BenchmarkRequest options) {
  if (options.kernels.empty())
    options.kernels.assign(kernel_names().begin(), kernel_names().begin() + static_cast<int>(Kernel::decode));
  if (options.packings.empty()) options.packings = kBenchmarkPackings;
  if (options.formats.empty()) options.formats = {"int8", "nf4"};
  if (options.estimators.empty()) options.estimators = {"lsq-paper"};
  if (options.optimizers.empty()) options.optimizers = {"adam32", "adam8"};
  if (options.elements.empty()) options.elements = {kDefaultElements};
  if (options.backends.empty()) options.backends = {"auto"};
  if (options.threads.empty()) options.threads = {static_cast<Count>(default_thread_count())};
  return options;
}

BenchmarkRows run_benchmark(BenchmarkRequest options, const JobControl& control,
                            const std::function<void(const BenchmarkRows&)>& on_row) {
  options = with_defaults(std::move(options));
  const std::vector<Variant> variants = variants_for(options);
  const std::vector<Engine> engines = engines_for(options);
  check_options(options, variants, engines);
  const Backend* gpu = backends().gpu();
  const BenchmarkSetting setting{
      processor_name(), widest_vector_target(), gpu != nullptr ? gpu->device() : "",        version(),
      utc_time(),       system_name(),          static_cast<Count>(default_thread_count()), compiler(),
      commit()};

  Execution overall(cpu_backend(), 0, control);
  for (const Count elements : options.elements) overall.expect(elements * engines.size() * variants.size());
  BenchmarkRows rows;
  for (const Count elements : options.elements) {
    const BenchmarkTensor tensor(elements, options.seed, overall);
    for (const auto& [backend, threads] : engines) {
      Execution execution(*backend, static_cast<int>(threads), {control.stop});
      Trials trials(tensor, execution, options.repeats);
      for (const Variant& variant : variants) {
        if (!can_run(variant, *backend)) continue;
        BenchmarkRow& row = rows.emplace_back(trials.row(variant));
        row.work.threads = threads;
        row.setting = setting;
        overall.advance(elements);
        if (on_row) on_row(rows);
      }
    }
  }
  if (rows.empty()) throw Error("none of these kernels runs on this backend");
  return rows;
}

}  // namespace quantscope
