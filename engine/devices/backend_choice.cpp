#include "engine/devices/backend_choice.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <optional>

#include "engine/backends/cpu/cpu_backend.h"
#include "engine/backends/cuda/cuda_backend.h"
#include "engine/backends/reference/reference_backend.h"
#include "engine/core/error.h"
#include "engine/core/text.h"
#include "engine/devices/model_checks.h"
#include "engine/devices/probe_values.h"
#include "engine/devices/self_check.h"
#include "engine/quantize/measure.h"

namespace quantscope {
namespace {

// Below this many values times formats, the CPU finishes the job sooner than both backends could be timed.
constexpr double kLeastWorthARace = 1e9;
// The time allowed for starting the driver, checking the GPU and timing it.
constexpr double kGpuStartSeconds = 1;
// A processor runs a smaller model than this in about the time that starting the GPU and cuBLAS takes.
constexpr double kLeastMultiplicationsForGpu = 5e11;

BackendChoice on_processor(const std::string& reason = {}) {
  return {&cpu_backend(), reason.empty() ? "" : "Running on the CPU: " + reason + "."};
}

BackendChoice on_gpu_if_it_can(const Backend& gpu, const Work& work) {
  if (work.calibrates) return on_processor("calibration runs only on the processor");
  if (!work.lacks_kernel.empty()) return on_processor(work.lacks_kernel + " has no CUDA kernel");
  if (work.is_comparison) return on_processor("a comparison has no CUDA kernel");
  std::vector<std::string> lacking;
  for (const Format& format : work.formats) {
    if (!can_run(format, gpu)) lacking.push_back(format.spec);
  }
  if (!lacking.empty() && (!work.splits_by_format || lacking.size() == work.formats.size()))
    return on_processor(lacking.front() + " has no CUDA kernel");
  if (const std::string difference = work.multiplications > 0 ? large_product_check(gpu) : "";
      !difference.empty())
    return on_processor(
        fmt::format("{} failed its check against the reference ({})", gpu.device(), difference));
  return {&gpu, lacking.empty() ? "" : "The CPU runs what has no CUDA kernel: " + some_of(lacking) + "."};
}

}  // namespace

void Work::add_tensor(Count elements, Count its_columns) {
  values += elements;
  if (const Count total = values_by_columns[its_columns] += elements; total > values_by_columns[columns])
    columns = its_columns;
}

const std::vector<std::string>& backend_names() {
  static const std::vector<std::string> names = {"auto", "cpu", "cuda", "reference"};
  return names;
}

BackendChoice Backends::choose(std::string_view name, const Work& work, int threads) {
  if (name == "auto") return choose_faster(work, threads);
  if (name == "cpu") return on_processor();
  if (name == "reference") return {&reference_backend(), ""};
  if (name != "cuda")
    throw Error(
        fmt::format("unknown backend '{}'; the backends are {}", name, join_as_prose(backend_names())));
  const auto [usable, problem] = gpu_state();
  if (usable == nullptr) throw Error("backend 'cuda' is unavailable: " + problem);
  return on_gpu_if_it_can(*usable, work);
}

BackendChoice Backends::choose_faster(const Work& work, int threads) {
  if (work.calibrates) return on_processor();
  if (work.multiplications >= kLeastMultiplicationsForGpu) {
    // A machine without a GPU needs no note that it has none.
    const auto [usable, problem] = gpu_state();
    if (const std::scoped_lock lock(mutex_); usable == nullptr) return on_processor(gpu_ ? problem : "");
    if (usable->free_memory() < work.bytes)
      return on_processor("the GPU has less than " + short_bytes(work.bytes) + " free");
    return on_gpu_if_it_can(*usable, work);
  }
  // Only the formats that the GPU would take are timed.
  Work raced = work;
  if (std::erase_if(raced.formats, std::mem_fn(&Format::needs_processor)) > 0 && !work.splits_by_format)
    return on_processor();
  const auto values = static_cast<double>(work.values);
  if (values * static_cast<double>(raced.formats.size()) < kLeastWorthARace || work.is_comparison)
    return on_processor();
  std::optional<bool> gpu_won;
  if (const std::scoped_lock lock(mutex_); gpu_won_.contains(work.values)) gpu_won = gpu_won_[work.values];
  const double processor_seconds = gpu_won ? 0 : values * stopwatch_(cpu_backend(), raced, threads);
  if (!gpu_won.value_or(processor_seconds >= kGpuStartSeconds)) return on_processor();
  const auto [usable, problem] = gpu_state();
  if (usable == nullptr) return on_processor(problem);
  BackendChoice choice = on_gpu_if_it_can(*usable, work);
  if (gpu_won || choice.backend != usable) return choice;
  try {
    const bool is_faster = values * stopwatch_(*usable, raced, threads) < processor_seconds;
    const std::scoped_lock lock(mutex_);
    gpu_won_[work.values] = is_faster;
    return is_faster ? choice : on_processor();
  } catch (const Error& failure) {
    return on_processor(failure.what());
  }
}

// A GPU that gives a wrong answer is never used. After an error, the next call tries again, because memory
// may have been freed.
Backends::GpuState Backends::gpu_state() {
  const std::scoped_lock lock(mutex_);
  try {
    if (!gpu_) {
      std::unique_ptr<Backend> opened = open_gpu_();
      const std::string difference = quick_check(*opened);
      if (!difference.empty())
        problem_ =
            fmt::format("{} failed its check against the reference ({})", opened->device(), difference);
      gpu_ = std::move(opened);
    }
    gpu_->check_health();
  } catch (const Error& failure) {
    return {nullptr, failure.what()};
  }
  return {problem_.empty() ? gpu_.get() : nullptr, problem_};
}

Backends& backends() {
  static Backends of_this_machine(open_cuda_backend, seconds_per_value);
  return of_this_machine;
}

double seconds_per_value(const Backend& backend, const Work& work, int threads) {
  // Rows that are longer than this all behave alike.
  const Count columns = std::min<Count>(work.columns, 65'536);
  Execution execution(backend, threads);
  // This source is copied a chunk at a time, as a file is, but it stores only a few thousand values.
  const RepeatingSource source(
      awkward_values(4096, false), DType::f32,
      {2 * static_cast<Count>(execution.threads()) * backend.chunk_values() / columns, columns});
  std::vector<Trial> trials;
  for (const Format& format : work.formats) {
    if (format.obstacle(columns).empty()) trials.push_back({format});
  }
  const TensorView view(source, 0);
  measure(view, trials, execution);  // allocates the buffers and starts the threads
  const auto start = std::chrono::steady_clock::now();
  measure(view, trials, execution);
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() /
         static_cast<double>(view.size());
}

}  // namespace quantscope
