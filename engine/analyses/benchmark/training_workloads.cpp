#include "engine/analyses/benchmark/training_workloads.h"

#include <algorithm>
#include <numbers>

#include "engine/analyses/benchmark/gpu_mirror.h"
#include "engine/backends/chunking.h"
#include "engine/backends/gradient_kernels.h"
#include "engine/training/optimizer_state.h"

namespace quantscope {
namespace {

// An array of floats in a backend's memory. It has a mirror only if that memory is not the host's.
class WorkArray {
 public:
  WorkArray(const Backend& backend, Count count) {
    if (backend.shares_host_memory()) {
      own_ = std::make_shared<Buffer>(backend.allocate(count * sizeof(float)));
    } else {
      mirror_ = std::make_shared<Mirror>(backend, count * sizeof(float));
    }
  }

  [[nodiscard]] float* data() const { return static_cast<float*>(own_ ? own_->data() : mirror_->gpu.data()); }
  [[nodiscard]] const std::shared_ptr<Mirror>& mirror() const { return mirror_; }

  // Fills the array with the tensor's values in reverse, which serves as well as a second random draw.
  void fill_reversed(const BenchmarkTensor& tensor, Queue& queue) const {
    auto* host = static_cast<float*>(own_ ? own_->data() : mirror_->host.data());
    std::reverse_copy(tensor.values(), tensor.values() + tensor.view().size(), host);
    if (mirror_) queue.upload(host, data(), mirror_->gpu.bytes());
    queue.finish();
  }

 private:
  std::shared_ptr<Buffer> own_;
  std::shared_ptr<Mirror> mirror_;
};

// Returns null for a backend on the processor, which reads the tensor in place.
std::shared_ptr<Mirror> mirror_of(const BenchmarkTensor& tensor, const Backend& backend, Queue& queue) {
  if (backend.shares_host_memory()) return nullptr;
  auto mirror = std::make_shared<Mirror>(backend, tensor.view().info().bytes);
  mirror->fill(tensor.values(), queue);
  return mirror;
}

}  // namespace

Workload ste_workload(const Estimator& estimator, const BenchmarkTensor& tensor, Execution& execution,
                      WorkerQueue& worker) {
  const Backend& backend = execution.backend();
  const Count count = tensor.view().size();
  const SteSettings settings;
  const math::Ste ste = settings.ste(estimator, settings.starting_step(std::sqrt(2 / std::numbers::pi)));
  const auto values = mirror_of(tensor, backend, worker.queue());
  const WorkArray upstream(backend, count);
  const WorkArray forward(backend, count);
  const WorkArray gradient(backend, count);
  upstream.fill_reversed(tensor, worker.queue());
  if (values) {
    const auto sum = std::make_shared<Mirror>(backend, sizeof(double));
    const SteArrays arrays{count,           static_cast<float*>(values->gpu.data()),
                           upstream.data(), forward.data(),
                           gradient.data(), static_cast<double*>(sum->gpu.data())};
    // The arrays live as long as the mirrors, which the workload keeps.
    return with_transfers(
        worker.queue(), {values, upstream.mirror()}, {forward.mirror(), gradient.mirror(), sum},
        [&worker, ste, arrays] { worker.queue().gradients().forward_and_backward(ste, arrays); });
  }
  return {[=, &tensor, &execution, total = std::make_shared<double>()] {
    const Chunking chunking(tensor.view(), execution.backend());
    *total = 0;
    execution.run_on_workers(chunking.chunks(), [&](Count chunk, WorkerQueue& own) -> Execution::Merge {
      const auto [first, end] = chunking.range(chunk);
      double sum = 0;
      own.queue().gradients().forward_and_backward(
          ste, {end - first, tensor.values() + first, upstream.data() + first, forward.data() + first,
                gradient.data() + first, &sum});
      return [&total, sum] { *total += sum; };
    });
  }};
}

Workload adam_workload(const Optimizer& optimizer, const BenchmarkTensor& tensor, Execution& execution,
                       WorkerQueue& worker) {
  const Count count = tensor.view().size();
  const auto gradients = mirror_of(tensor, execution.backend(), worker.queue());
  const WorkArray parameters(execution.backend(), count);
  parameters.fill_reversed(tensor, worker.queue());
  const auto run = [parameters, state = std::make_shared<OptimizerState>(optimizer, count, execution, worker),
                    from = gradients ? static_cast<const float*>(gradients->gpu.data()) : tensor.values(),
                    done = std::make_shared<Count>()] {
    state->step(AdamSettings().step(++*done), parameters.data(), from);
  };
  if (!gradients) return {run};
  return with_transfers(worker.queue(), {gradients}, {parameters.mirror()}, run);
}

Count adam_bytes_moved(const Optimizer& optimizer, Count elements) {
  const Count floats = elements * sizeof(float);
  const Count state = state_size(optimizer, elements).total();
  const bool has_first_pass = optimizer.codecs_for(elements).needs_ranges();
  return 3 * floats + 2 * state + (has_first_pass ? floats + state : 0);
}

}  // namespace quantscope
