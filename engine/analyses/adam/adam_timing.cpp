#include "engine/analyses/adam/adam_timing.h"

#include <algorithm>
#include <deque>

#include "engine/checkpoints/synthetic/distributions.h"
#include "engine/training/optimizer_state.h"

namespace quantscope {
namespace {

constexpr double kSampleSeconds = 5e-4;
constexpr double kTimingSeconds = 0.25;
constexpr std::size_t kLeastRounds = 9;

// Timing needs gradients without zeros. A zero that is repeated step after step lets a float32 moment decay
// into the subnormal range, where arithmetic is slow.
std::vector<float> dense_gradients(Count count) {
  constexpr Count kPeriod = 65'521;
  std::vector<float> values(count);
  make_generator("normal", {}, {0, stream_for(Draw::noise)}, "timing")({0, std::min(count, kPeriod)},
                                                                       values.data());
  for (Count i = kPeriod; i < count; ++i) values[i] = values[i - kPeriod];
  return values;
}

}  // namespace

// The optimizers take turns in samples of equal duration, so that other load on the machine affects all
// alike.
std::vector<double> time_optimizer_steps(const std::vector<Optimizer>& optimizers,
                                         const std::vector<std::string>& names,
                                         const std::vector<Count>& sizes, Execution& execution) {
  const std::vector<float> on_host = dense_gradients(std::ranges::max(sizes));
  WorkerQueue worker(execution.backend());
  const float* gradients = worker.send(on_host.data(), on_host.size());
  std::vector<float*> parameters;
  for (const Count size : sizes)
    worker.queue().copy(gradients, parameters.emplace_back(worker.backend_array<float>(size)),
                        size * sizeof(float));
  std::vector<std::deque<OptimizerState>> states(optimizers.size());
  for (std::size_t i = 0; i < optimizers.size(); ++i) {
    for (std::size_t tensor = 0; tensor < sizes.size(); ++tensor)
      states[i].emplace_back(optimizers[i].for_tensor(names[tensor]), sizes[tensor], execution, worker);
  }
  const math::AdamStep step = AdamSettings().step(1);
  const auto seconds_per_step = [&](std::size_t optimizer, double steps) {
    execution.check_stop();
    return worker.queue().time([&] {
      for (int done = 0; done < steps; ++done) {
        for (std::size_t i = 0; i < sizes.size(); ++i)
          states[optimizer][i].step(step, parameters[i], gradients);
      }
    }) / steps;
  };
  std::vector<double> steps(optimizers.size());
  for (std::size_t i = 0; i < steps.size(); ++i) {
    seconds_per_step(i, 1);
    steps[i] = std::ceil(kSampleSeconds / std::max(seconds_per_step(i, 1), 1e-7));
  }
  std::vector<std::vector<double>> samples(optimizers.size());
  for (double spent = 0; spent < kTimingSeconds || samples[0].size() < kLeastRounds;) {
    for (std::size_t i = 0; i < steps.size(); ++i)
      spent += steps[i] * samples[i].emplace_back(seconds_per_step(i, steps[i]));
  }
  std::vector<double> medians;
  for (std::vector<double>& seconds : samples) {
    std::ranges::sort(seconds);
    medians.push_back(seconds[seconds.size() / 2]);
  }
  return medians;
}

}  // namespace quantscope
