// Chooses the backend for a piece of work.
#pragma once

#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "engine/backends/backend.h"
#include "engine/formats/format.h"

namespace quantscope {

// Returns the values that --backend takes, starting with `auto`.
const std::vector<std::string>& backend_names();

// The size of a job: a number of values, in host memory or in a file, that are measured under each of the
// formats.
struct Work {
  Count values = 0;
  std::vector<Format> formats;
  bool is_comparison = false;  // The values are compared with another checkpoint, which no GPU kernel does.
  // Set if a model is run. `formats` are then those of its activations, as the processor restores its
  // weights.
  double multiplications = 0;
  Count bytes = 0;           // of the backend's memory that the run may need
  bool calibrates = false;   // Methods and the backward pass have no GPU kernels.
  std::string lacks_kernel;  // Names any other part of the work that has none.
  // Set if each format is measured or written by itself, so that those without a GPU kernel can run on the
  // processor while the others do not.
  bool splits_by_format = false;
  Count columns = 4096;  // the length of the rows in which most of the values lie

  // Counts a tensor's values, and takes its rows' length if no other length has more of them.
  void add_tensor(Count elements, Count its_columns);

  std::map<Count, Count> values_by_columns;
};

struct BackendChoice {
  const Backend* backend;
  std::string note;  // explains a fallback from the GPU to the CPU, and is otherwise empty
};

// Chooses among the backends. It opens the GPU, and checks it against the reference, when it is first needed.
class Backends {
 public:
  using GpuOpener = std::function<std::unique_ptr<Backend>()>;
  // Returns the seconds that a backend takes to measure one value under all of the work's formats.
  using Stopwatch = std::function<double(const Backend&, const Work&, int threads)>;

  Backends(GpuOpener open_gpu, Stopwatch stopwatch)
      : open_gpu_(std::move(open_gpu)), stopwatch_(std::move(stopwatch)) {}

  // With `auto`, large jobs get whichever backend is faster in a short trial. Throws if the name is unknown
  // or names a GPU that cannot be used.
  BackendChoice choose(std::string_view name, const Work& work = {}, int threads = 0);

  struct GpuState {
    const Backend* usable = nullptr;
    std::string problem;  // the reason, if no GPU is usable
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
  // The outcome of each trial, by the number of values. A close trial could end differently if it were
  // repeated, and cached results are keyed by backend.
  std::map<Count, bool> gpu_won_;
};

// Returns the backends of this machine.
Backends& backends();

// Times a short analysis of values in host memory, in rows as long as the work's, transfers included.
double seconds_per_value(const Backend& backend, const Work& work, int threads);

}  // namespace quantscope
