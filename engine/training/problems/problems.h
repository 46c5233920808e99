// What the optimizers are compared on.
#pragma once

#include <memory>

#include "engine/backends/execution.h"
#include "engine/training/problems/digits_network.h"

namespace quantscope {

// One seed's problem at one size, which all optimizers share.
class Problem {
 public:
  virtual ~Problem() = default;

  [[nodiscard]] virtual Tensors start() const = 0;
  // Draws the batch or the noise of this update, which counts from 0.
  virtual void draw(Count /*update*/) {}
  // Valid until the next call.
  virtual const Tensors& gradients_at(const Tensors& parameters) = 0;

  struct Score {
    std::optional<double> loss;
    std::optional<double> test_accuracy;
  };
  [[nodiscard]] virtual Score score(const Tensors& /*parameters*/) const { return {}; }
  // What divergence is told by, after gradients_at() on these parameters. A whole pass is too dear for every
  // update.
  [[nodiscard]] virtual std::optional<double> watched_loss(const Tensors& parameters,
                                                           Count updates_done) const {
    return updates_done % 10 == 0 ? score(parameters).loss : std::nullopt;
  }
};

// A tensor of a source that stays open.
struct LoadedTensor {
  std::shared_ptr<const TensorSource> source;
  std::size_t index = 0;

  [[nodiscard]] const TensorInfo& info() const { return source->catalog().tensors[index]; }
};

// Throws when the source has several.
LoadedTensor only_tensor_of(std::shared_ptr<const TensorSource> source);

struct ProblemSetting {
  Count parameters = 0;
  std::uint64_t seed = 0;
  double noise = 0;
  std::optional<LoadedTensor> start;
  std::optional<LoadedTensor> gradients;
};

struct ProblemEntry {
  enum class Start : std::uint8_t { own, may_be_loaded, loaded };

  std::string name;
  std::string description;
  std::vector<Count> default_sizes;
  Count default_steps;  // none where the gradients are recorded
  bool has_any_size;
  bool has_noise;
  Start start;
  std::unique_ptr<Problem> (*make)(const ProblemSetting&, Execution&);

  [[nodiscard]] bool replays() const { return start == Start::loaded; }
};

const std::vector<ProblemEntry>& problem_registry();
const ProblemEntry& problem_named(const std::string& name);

// Where none is named.
inline const char* implied_problem(bool has_start, bool has_gradients) {
  return has_gradients ? "replay" : has_start ? "quadratic" : "fixed";
}

}  // namespace quantscope
