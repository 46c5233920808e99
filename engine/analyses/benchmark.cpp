#include "engine/analyses/benchmark.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "engine/compute/backends.h"
#include "engine/core/error.h"
#include "engine/core/machine.h"
#include "engine/core/text.h"
#include "engine/formats/registry.h"

namespace quantscope {
namespace {

constexpr Count kDefaultElements = Count{1} << 25U;
constexpr Count kMostRepeats = 100'000;
constexpr double kShortestSample = 2e-3;  // shorter work is run several times in one sample

Kernel kernel_named(const std::string& name) {
  const auto found = std::find(kernel_names().begin(), kernel_names().end(), name);
  if (found == kernel_names().end()) {
    throw Error(fmt::format("unknown kernel '{}'; the kernels are {}", name, join_as_prose(kernel_names())));
  }
  return static_cast<Kernel>(found - kernel_names().begin());
}

bool takes_format(Kernel kernel) {
  return kernel != Kernel::read && kernel != Kernel::copy;
}

void fill_in_defaults(BenchmarkOptions& options) {
  if (options.kernels.empty()) options.kernels = kernel_names();
  if (options.formats.empty()) options.formats = {"int8", "nf4"};
  if (options.elements.empty()) options.elements = {kDefaultElements};
  if (options.backends.empty()) options.backends = tuned_backends();
  if (options.threads.empty()) options.threads = {static_cast<Count>(default_thread_count())};
}

void check_options(const BenchmarkOptions& options, const std::vector<Format>& formats) {
  if (options.repeats < 1 || options.repeats > kMostRepeats) {
    throw Error(fmt::format("repeats must be from 1 to {}, not {}", kMostRepeats, options.repeats));
  }
  const bool on_card = std::any_of(options.backends.begin(), options.backends.end(),
                                   [](const Backend* backend) { return !backend->shares_host_memory(); });
  for (const Count elements : options.elements) {
    if (elements < 1 || elements > kMaxElements)
      throw Error(fmt::format("elements must be from 1 to 2^56, not {}", elements));
    Count packed = 0;
    for (const Format& format : formats)
      packed = std::max(packed, stored_size(format, elements, benchmark_shape(elements).back()).total());
    // The input and an output; for a card, a pinned copy of the input as well.
    const Count needed = elements * sizeof(float) * (on_card ? 3 : 2) + packed;
    if (const Count available = available_memory(); needed > available) {
      throw Error(fmt::format("{} elements do not fit in memory: the benchmark needs {}, and {} is available",
                              elements, short_bytes(needed), short_bytes(available)));
    }
  }
}

// One size on one backend at one thread count.
class Trials {
 public:
  Trials(const BenchmarkTensor& tensor, Execution& execution, Count repeats)
      : tensor_(tensor), execution_(execution), repeats_(repeats) {}

  BenchmarkRow row(Kernel kernel, const Format* format) {
    BenchmarkRow result = format != nullptr ? measure(kernel, format) : limit(kernel);
    result.limit_gb_per_second =
        limit(kernel == Kernel::read || kernel == Kernel::analyze ? Kernel::read : Kernel::copy)
            .gb_per_second;
    return result;
  }

 private:
  const BenchmarkRow& limit(Kernel kernel) {
    if (!limits_.contains(kernel)) limits_[kernel] = measure(kernel, nullptr);
    return limits_[kernel];
  }

  BenchmarkRow measure(Kernel kernel, const Format* format) {
    const Count elements = tensor_.view().size();
    Lane lane(execution_.backend());
    const Workload workload = make_workload(kernel, format, tensor_, execution_, lane);
    BenchmarkRow row{
        .work = {kernel_names()[static_cast<std::size_t>(kernel)], format != nullptr ? format->spec : "",
                 execution_.backend().name(), static_cast<Count>(execution_.threads()), elements},
        .device = execution_.backend().device(),
        .repeats = repeats_,
        .seconds = sample(workload.run, lane.queue())};
    if (workload.run_with_transfer)
      row.with_transfer_seconds = sample(workload.run_with_transfer, lane.queue()).median;
    row.gb_per_second = static_cast<double>(bytes_moved(kernel, format, elements)) / row.seconds.median / 1e9;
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
    std::sort(seconds.begin(), seconds.end());
    return {(seconds[(repeats_ - 1) / 2] + seconds[repeats_ / 2]) / 2, seconds.front(), seconds.back()};
  }

  const BenchmarkTensor& tensor_;
  Execution& execution_;
  Count repeats_;
  std::map<Kernel, BenchmarkRow> limits_;
};

}  // namespace

const std::vector<std::string>& kernel_names() {
  static const std::vector<std::string> names = {"read", "copy", "quantize", "dequantize", "analyze"};
  return names;
}

BenchmarkRows run_benchmark(BenchmarkOptions options, const JobControl& control,
                            const std::function<void(const BenchmarkRows&)>& on_row) {
  fill_in_defaults(options);
  const std::vector<Format> formats = parse_formats(options.formats);
  check_options(options, formats);
  std::vector<std::pair<Kernel, const Format*>> variants;
  for (const std::string& name : options.kernels) {
    const Kernel kernel = kernel_named(name);
    for (std::size_t i = 0; i < (takes_format(kernel) ? formats.size() : 1); ++i) {
      variants.emplace_back(kernel, takes_format(kernel) ? &formats[i] : nullptr);
    }
  }
  std::vector<std::pair<const Backend*, int>> engines;
  for (const Backend* backend : options.backends) {
    // A card is driven by one thread.
    for (const Count threads : backend->shares_host_memory() ? options.threads : std::vector<Count>{1}) {
      engines.emplace_back(backend, static_cast<int>(threads));
    }
  }

  Execution overall(find_backend("cpu"), 0, control);
  for (const Count elements : options.elements) overall.expect(elements * engines.size() * variants.size());
  BenchmarkRows rows;
  for (const Count elements : options.elements) {
    const BenchmarkTensor tensor(elements, options.seed, overall);
    for (const auto& [backend, threads] : engines) {
      Execution execution(*backend, threads, {control.stop});
      Trials trials(tensor, execution, options.repeats);
      for (const auto& [kernel, format] : variants) {
        rows.push_back(trials.row(kernel, format));
        overall.advance(elements);
        if (on_row) on_row(rows);
      }
    }
  }
  return rows;
}

}  // namespace quantscope
