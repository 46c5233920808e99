// Keeps a benchmark's arrays on a GPU, and lets it time the copies to and from the host.
#pragma once

#include <cstring>

#include "engine/analyses/benchmark/workloads.h"

namespace quantscope {

// A buffer on the GPU, with a buffer of the same size in pinned host memory.
struct Mirror {
  Mirror(const Backend& backend, Count bytes)
      : gpu(backend.allocate(bytes)), host(backend.allocate_staging(bytes)) {}

  // Copies `content`, which must be as large as the buffers, into both of them.
  void fill(const void* content, Queue& queue) const {
    std::memcpy(host.data(), content, host.bytes());
    queue.upload(host.data(), gpu.data(), gpu.bytes());
    queue.finish();
  }

  Buffer gpu;
  Buffer host;
};

using Mirrors = std::vector<std::shared_ptr<Mirror>>;

// Returns a workload whose second form uploads the inputs, calls `run` and downloads the outputs. The queue
// must outlive it.
inline Workload with_transfers(Queue& queue, const Mirrors& inputs, const Mirrors& outputs,
                               const std::function<void()>& run) {
  return {run, [&queue, inputs, outputs, run] {
            for (const auto& input : inputs)
              queue.upload(input->host.data(), input->gpu.data(), input->gpu.bytes());
            run();
            for (const auto& output : outputs)
              queue.download(output->gpu.data(), output->host.data(), output->gpu.bytes());
          }};
}

}  // namespace quantscope
