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
  for (const Format& format : work.formats) {
    if (!can_run(format, gpu)) return on_processor(format.spec + " has no CUDA kernel");
  }
  if (const std::string difference = work.multiplications > 0 ? large_product_check(gpu) : "";
      !difference.empty())
    return on_processor(
        fmt::format("{} failed its check against the reference ({})", gpu.device(), difference));
  return {&gpu, ""};
}

}  // namespace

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
  const auto values = static_cast<double>(work.values);
  if (values * static_cast<double>(work.formats.size()) < kLeastWorthARace || work.is_comparison)
    return on_processor();
  if (std::ranges::any_of(work.formats, &Format::needs_processor)) return on_processor();
  std::optional<bool> gpu_won;
  if (const std::scoped_lock lock(mutex_); gpu_won_.contains(work.values)) gpu_won = gpu_won_[work.values];
  const double processor_seconds = gpu_won ? 0 : values * stopwatch_(cpu_backend(), work.formats, threads);
  if (!gpu_won.value_or(processor_seconds >= kGpuStartSeconds)) return on_processor();
  const auto [usable, problem] = gpu_state();
  if (usable == nullptr) return on_processor(problem);
  BackendChoice choice = on_gpu_if_it_can(*usable, work);
  if (gpu_won || choice.backend != usable) return choice;
  try {
    const bool is_faster = values * stopwatch_(*usable, work.formats, threads) < processor_seconds;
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

double seconds_per_value(const Backend& backend, const std::vector<Format>& formats, int threads) {
  constexpr Count kColumns = 4096;
  Execution execution(backend, threads);
  // This source is copied a chunk at a time, as a file is, but it stores only one row.
  const RepeatingSource source(
      awkward_values(kColumns, false), DType::f32,
      {2 * static_cast<Count>(execution.threads()) * backend.chunk_values() / kColumns, kColumns});
  std::vector<Trial> trials;
  trials.reserve(formats.size());
  for (const Format& format : formats) trials.push_back({format});
  const TensorView view(source, 0);
  measure(view, trials, execution);  // allocates the buffers and starts the threads
  const auto start = std::chrono::steady_clock::now();
  measure(view, trials, execution);
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() /
         static_cast<double>(view.size());
}

}  // namespace quantscope
