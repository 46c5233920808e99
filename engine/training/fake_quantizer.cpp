#include "engine/training/fake_quantizer.h"

#include <algorithm>

#include "engine/backends/gradient_kernels.h"
#include "engine/quantize/finite_values.h"

namespace quantscope {

WeightQuantizer::WeightQuantizer(const FakeQuantizer& definition, std::vector<std::size_t> tensors,
                                 const Tensors& start, Execution& execution, WorkerQueue& worker)
    : definition_(definition),
      tensors_(std::move(tensors)),
      worker_(worker),
      step_moments_(baseline_optimizer(), tensors_.size(), execution, worker) {
  for (const std::size_t tensor : tensors_) {
    steps_.push_back(definition.grid.starting_step(magnitudes_of(start[tensor]).mean()));
    ones_.resize(std::max(ones_.size(), start[tensor].size()), 1);
  }
}

WeightQuantizer::Pass WeightQuantizer::run_kernel(const Tensors& parameters, std::size_t which,
                                                  const float* upstream) const {
  const WorkerQueue::Scope scope(worker_);
  const std::vector<float>& values = parameters[tensors_[which]];
  const Count count = values.size();
  Pass pass{std::vector<float>(count), std::vector<float>(count)};
  worker_.queue().gradients().forward_and_backward(
      definition_.grid.ste(*definition_.estimator, steps_[which]),
      {count, worker_.send(values.data(), count), worker_.send(upstream, count),
       worker_.receive(pass.forward.data(), count), worker_.receive(pass.gradient.data(), count),
       worker_.receive(&pass.step_gradient, 1)});
  worker_.finish();
  return pass;
}

Tensors WeightQuantizer::forward(Tensors parameters) const {
  for (std::size_t i = 0; i < tensors_.size(); ++i)
    parameters[tensors_[i]] = run_kernel(parameters, i, ones_.data()).forward;
  return parameters;
}

Tensors WeightQuantizer::backward(const Tensors& parameters, Tensors gradients,
                                  const math::AdamStep& update) {
  std::vector<float> step_gradients(steps_.size());
  for (std::size_t i = 0; i < tensors_.size(); ++i) {
    Pass pass = run_kernel(parameters, i, gradients[tensors_[i]].data());
    const double factor =
        definition_.estimator->step_factor(pass.gradient.size(), static_cast<int>(definition_.grid.bits));
    step_gradients[i] =
        static_cast<float>(std::clamp<double>(pass.step_gradient * factor, -FLT_MAX, FLT_MAX));
    gradients[tensors_[i]] = std::move(pass.gradient);
  }
  if (definition_.estimator->learns_step()) {
    step_moments_.step_on_host(update, steps_, step_gradients.data());
    for (float& step : steps_) step = std::max(step, kStepFloor);
  }
  return gradients;
}

std::vector<float> WeightQuantizer::codes(const Tensors& parameters) const {
  std::vector<float> all;
  for (std::size_t i = 0; i < tensors_.size(); ++i) {
    const math::Ste ste = definition_.grid.ste(*definition_.estimator, steps_[i]);
    for (const float value : parameters[tensors_[i]]) all.push_back(math::round_to_code(ste, value).q);
  }
  return all;
}

double WeightQuantizer::dead_share(const Tensors& parameters) const {
  double dead = 0;
  double weights = 0;
  for (std::size_t i = 0; i < tensors_.size(); ++i) {
    const std::vector<float> gradient = run_kernel(parameters, i, ones_.data()).gradient;
    dead += static_cast<double>(std::ranges::count(gradient, 0.0F));
    weights += static_cast<double>(gradient.size());
  }
  return dead / weights;
}

bool WeightQuantizer::has_collapsed_step() const {
  return definition_.estimator->learns_step() && std::ranges::min(steps_) <= kStepFloor;
}

}  // namespace quantscope
