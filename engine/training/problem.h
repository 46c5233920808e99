// The interface between the trainer and the things that it trains.
#pragma once

#include <cmath>
#include <optional>
#include <vector>

#include "engine/core/count.h"

namespace quantscope {

// The values of a model's tensors, or their gradients.
using Tensors = std::vector<std::vector<float>>;

// A model with its data, for one seed. The start and the batches must depend on nothing but the seed, so that
// two instances with the same seed agree. Only one thread uses an instance at a time.
class Problem {
 public:
  // How good some parameters are, over all the data. A problem leaves out what it cannot measure.
  struct Score {
    std::optional<double> loss;
    std::optional<double> test_accuracy;  // from 0 to 1

    // Returns an empty score if the loss has overflowed, and this score otherwise.
    [[nodiscard]] Score if_finite() const { return std::isfinite(loss.value_or(0)) ? *this : Score{}; }
  };

  virtual ~Problem() = default;

  // Returns the initial parameters, which are finite.
  [[nodiscard]] virtual Tensors start() const = 0;
  // Returns the indices of the tensors to which a fake quantizer applies.
  [[nodiscard]] virtual std::vector<std::size_t> quantized_tensors() const { return {}; }
  // Draws the batch or the noise for an update. The first update is number 0.
  virtual void draw(Count /*update*/) {}
  // Returns the gradients on the batch last drawn. They are valid until the next call of this or of draw().
  virtual const Tensors& gradients_at(const Tensors& parameters) = 0;

  [[nodiscard]] virtual Score score(const Tensors& /*parameters*/) const { return {}; }
  // Returns the loss by which divergence is detected, right after gradients_at() on the same parameters. The
  // default is the score of every tenth update, because a pass over all the data is costly.
  [[nodiscard]] virtual std::optional<double> watched_loss(const Tensors& parameters,
                                                           Count updates_done) const {
    return updates_done % 10 == 0 ? score(parameters).loss : std::nullopt;
  }
};

}  // namespace quantscope
