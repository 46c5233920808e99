// Which backend runs what.
#pragma once

#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "engine/backends/backend.h"
#include "engine/formats/format.h"

namespace quantscope {

// The values that --backend takes, `auto` first.
const std::vector<std::string>& backend_names();

// So many values in host memory or a file, each to be measured under these formats.
struct Work {
  Count values = 0;
  std::vector<Format> formats;
};

struct BackendChoice {
  const Backend* backend;
  std::string note;  // why it is the processor where the GPU was wanted
};

// The GPU is opened, and checked against the reference, when it is first wanted.
class Backends {
 public:
  using GpuOpener = std::function<std::unique_ptr<Backend>()>;
  // The seconds that a value takes under all of the formats.
  using Stopwatch = std::function<double(const Backend&, const std::vector<Format>&, int threads)>;

  Backends(GpuOpener open_gpu, Stopwatch stopwatch)
      : open_gpu_(std::move(open_gpu)), stopwatch_(std::move(stopwatch)) {}

  // Throws, with the cause, when the name is unknown or names a GPU that cannot be used.
  BackendChoice choose(std::string_view name, const Work& work = {}, int threads = 0);

  struct GpuState {
    const Backend* usable = nullptr;
    std::string problem;  // why there is none
  };
  GpuState gpu_state();
  const Backend* gpu() { return gpu_state().usable; }

 private:
  BackendChoice choose_faster(const Work& work, int threads);

  GpuOpener open_gpu_;
  Stopwatch stopwatch_;
  std::mutex mutex_;
  std::unique_ptr<Backend> gpu_;
  std::string problem_;
  // By the number of values. A close race run again might flip, and results are cached by backend.
  std::map<Count, bool> gpu_won_;
};

// Those of this machine.
Backends& backends();

// Times a short analysis of values in host memory, transfers included.
double seconds_per_value(const Backend& backend, const std::vector<Format>& formats, int threads);

}  // namespace quantscope
