// Fake quantization of one tensor during a run: the model computes with rounded values, and an estimator
// carries the gradient back to the unrounded ones.
#pragma once

#include "engine/training/optimizer_state.h"
#include "engine/training/rounding/strips.h"

namespace quantscope {

// What becomes of the steps during training. With `own`, that depends on the estimator.
enum class StepPolicy : std::uint8_t { own, fixed, learned, tracked };
inline const std::vector<std::string> kStepPolicyNames = {"own", "fixed", "learned", "tracked"};

struct FakeQuantizer {
  // Where a run's steps come from.
  enum class StepSource : std::uint8_t {
    start,         // They stay as they began.
    own_gradient,  // Adam learns them with the estimator's gradient.
    lsq_gradient,  // Adam learns them with that of lsq-paper.
    values,        // The rule for the start is applied anew whenever the values are rounded.
    format,        // The format chooses its own scales.
  };

  SteSettings settings;  // if it gives a step, every tensor starts with that step
  Estimator estimator;
  StepPolicy policy = StepPolicy::own;
  double step_pace = 1;  // the steps' learning rate over that of the weights

  [[nodiscard]] StepSource step_source() const;
  // Returns the estimator whose gradient the steps follow, or null if they are not learned.
  [[nodiscard]] const Estimator* step_teacher() const;
  [[nodiscard]] bool learns_offset() const { return estimator.learns_offset && step_teacher() != nullptr; }
};

// What the tensors under one fake quantizer share in a run.
struct QuantizerContext {
  QuantizerContext(FakeQuantizer its_definition, std::uint64_t its_seed, Execution& its_execution,
                   WorkerQueue& its_worker)
      : definition(std::move(its_definition)),
        grid(definition.settings.grid()),
        seed(its_seed),
        execution(its_execution),
        worker(its_worker) {}

  FakeQuantizer definition;
  Grid grid;
  std::uint64_t seed;
  Execution& execution;
  WorkerQueue& worker;  // for Adam on the steps
};

// Different tensors may be rounded on different threads at once, but only one may learn() at a time. An
// `update` is the number of updates made so far, which picks the draws of stochastic rounding. Without it,
// values go to the nearest level.
class TensorQuantizer {
 public:
  using Observer = std::function<Execution::Merge(Strips&)>;

  // The context must outlive this object. `stream` is for random draws, and `name` for errors.
  TensorQuantizer(const QuantizerContext& context, std::string name, Count columns, std::uint32_t stream)
      : context_(context), name_(std::move(name)), columns_(columns), stream_(stream) {}

  // Makes these the steps until the next call, for a caller that keeps and learns them itself.
  void use_steps(Steps steps) {
    steps_ = std::move(steps);
    has_given_steps_ = true;
  }
  // Writes the rounded values. The first call sets the steps. `on_strip` may be empty, and runs in parallel.
  void forward(FloatSpan values, float* out, std::optional<Count> update,
               const std::function<void(Strips&)>& on_strip = {});
  // Turns the gradient of the rounded values into that of `values`, in place, and notes that of the steps.
  void backward(FloatSpan values, float* gradient, Count update);
  // Moves the steps and the offsets along the noted gradient, if they are learned.
  void learn(math::AdamStep adam);
  // Shows the strips of these values under the present steps.
  void visit(FloatSpan values, std::optional<Count> update, const Observer& observer) const;

  // There are none for a format.
  [[nodiscard]] const Steps& steps() const { return steps_; }
  // These are the sums that backward() noted, without Estimator::step_factor(). They may be empty.
  [[nodiscard]] const std::vector<double>& step_gradients() const { return step_gradients_; }
  [[nodiscard]] const std::vector<double>& offset_gradients() const { return offset_gradients_; }
  // Returns whether a learned step has shrunk to kStepFloor.
  [[nodiscard]] bool has_collapsed_step() const;
  [[nodiscard]] bool has_finite_steps() const {
    return all_finite(steps_.steps) && all_finite(steps_.offsets);
  }

 private:
  void rotate(std::span<float> values) const;

  const QuantizerContext& context_;
  std::string name_;
  Count columns_;
  std::uint32_t stream_;
  Steps steps_;
  bool has_given_steps_ = false;
  std::vector<double> step_gradients_;
  std::vector<double> offset_gradients_;
  std::optional<OptimizerState> step_moments_;
  std::optional<OptimizerState> offset_moments_;
};

}  // namespace quantscope
