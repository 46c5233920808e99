// The interface between the trainer and the things that it trains.
#pragma once

#include <cmath>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/core/count.h"

namespace quantscope {

// The values of a model's tensors, or their gradients.
using Tensors = std::vector<std::vector<float>>;

class InputQuantizer;

// What a problem computes with.
struct Network {
  Network(const Tensors& parameters, Count updates_done = 0)
      : tensors(parameters.begin(), parameters.end()), update(updates_done) {}
  [[nodiscard]] std::span<const float> operator[](std::size_t index) const { return tensors[index]; }

  std::vector<std::span<const float>> tensors;  // They may be rounded.
  Count update;                                 // the number of updates that led to them
  InputQuantizer* inputs = nullptr;             // If set, it rounds the input of each quantized tensor.
};

// A matrix to which a fake quantizer applies.
struct QuantizedTensor {
  std::size_t index;  // among the parameters
  Count rows;
  Count columns;
  Count layer = 0;
  std::string name;

  [[nodiscard]] Count size() const { return rows * columns; }
};

// A model with its data, for one seed. The start and the batches must depend on nothing but the seed, so that
// two instances with the same seed agree. Only one thread uses an instance at a time.
class Problem {
 public:
  // How good some parameters are. A problem leaves out what it cannot measure.
  struct Score {
    std::optional<double> loss;
    std::optional<double> test_accuracy;  // from 0 to 1
    std::optional<double> eval_loss;      // on data that is never trained on

    // Returns an empty score if the loss has overflowed, and this score otherwise.
    [[nodiscard]] Score if_finite() const {
      return std::isfinite(loss.value_or(0) + eval_loss.value_or(0)) ? *this : Score{};
    }
  };

  virtual ~Problem() = default;

  // Returns the initial parameters, which are finite.
  [[nodiscard]] virtual Tensors start() const = 0;
  [[nodiscard]] virtual std::vector<std::string> tensor_names() const { return {"parameters"}; }
  [[nodiscard]] virtual std::vector<QuantizedTensor> quantized_tensors() const { return {}; }
  // Draws the batch or the noise for an update. The first update is number 0.
  virtual void draw(Count /*update*/) {}
  // Returns the gradients on the batch last drawn. They are valid until the next call of this or of draw().
  // The caller may change those of the quantized tensors.
  virtual Tensors& gradients_at(const Network& parameters) = 0;

  [[nodiscard]] virtual Score score(const Network& /*parameters*/) { return {}; }
  // Returns the loss by which divergence is detected, right after gradients_at() on the same parameters. The
  // default is the score of every tenth update, because a pass over all the data is costly.
  [[nodiscard]] virtual std::optional<double> watched_loss(const Network& parameters) {
    return parameters.update % 10 == 0 ? score(parameters).loss : std::nullopt;
  }
};

}  // namespace quantscope
