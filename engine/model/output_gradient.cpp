#include "engine/model/output_gradient.h"

#include <algorithm>
#include <cmath>

#include "engine/backends/cpu/backward_kernels.h"
#include "engine/backends/cpu/matrix_product.h"

namespace quantscope {
namespace {

// One position's softmax and label, as the tiles of its logits pass.
class PositionLoss {
 public:
  void set_label(Token token) { label_ = token; }
  void draw_label(double draw) { mass_left_ = draw; }
  [[nodiscard]] double loss() const { return loss_; }

  // Overwrites the logits.
  void add_to_total(std::span<float> logits) {
    const float top = std::max(top_, kernels().largest(logits.data(), logits.size()));
    total_ = total_ * std::exp(double{top_} - top) +
             kernels().exponentials(logits.data(), logits.size(), top, logits.data());
    top_ = top;
  }

  // Writes the gradient at the logits of a tile.
  void differentiate(const float* logits, Range tile, bool is_last, float* out) {
    const auto log_total = static_cast<float>(top_ + std::log(total_));
    const float mass = kernels().exponentials(logits, tile.size(), log_total, out);
    if (mass_left_ && *mass_left_ >= mass && !is_last) {
      *mass_left_ -= mass;
    } else if (mass_left_) {
      Count i = 0;
      while (i + 1 < tile.size() && (*mass_left_ -= out[i]) >= 0) ++i;
      label_ = tile.begin + i;
      mass_left_.reset();
    }
    if (!label_ && !mass_left_) std::fill_n(out, tile.size(), 0.0F);
    if (!label_ || *label_ - tile.begin >= tile.size()) return;
    out[*label_ - tile.begin] -= 1;
    loss_ = log_total - logits[*label_ - tile.begin];
  }

 private:
  static const cpu::BackwardKernels& kernels() { return cpu::widest_backward_kernels(); }

  float top_ = -FLT_MAX;
  double total_ = 0;  // of exp(logit - top)
  std::optional<Count> label_;
  std::optional<double> mass_left_;  // the probability that lies before a label that is still to be drawn
  double loss_ = 0;
};

}  // namespace

OutputGradient output_gradient(BatchRun& batch, DeviceMatrix states, std::span<const Token> tokens,
                               std::span<const double> draws, const GradientVisitor& visit) {
  constexpr Count kTile = 1024;
  const LanguageModel& model = batch.model();
  const float cap = model.graph.logit_cap;
  std::vector<PositionLoss> positions(tokens.size());
  for (Count i = 0; i < tokens.size(); ++i) {
    if (!draws.empty()) positions[i].draw_label(draws[i]);
    if (draws.empty() && (i + 1) % model.context != 0) positions[i].set_label(tokens[i + 1]);
  }

  const WeightReader layer(model, {}, {WeightRole::output}, batch.execution());
  OutputGradient found{0, batch.zeros(states.rows, states.columns)};
  for (const bool differentiates : {false, true}) {
    for (Count first = 0; first < layer.rows(); first += kTile) {
      const Range tile{first, std::min(first + kTile, layer.rows())};
      const SharedMatrix weight = batch.make(tile.size(), states.columns);
      const SharedMatrix at_logits = batch.make(states.rows, tile.size());
      layer.read(tile, weight->matrix.data, batch.execution());
      batch.for_rows(states.rows, [&](Range own, WorkerQueue& worker) {
        const DeviceMatrix logits{worker.backend_array<float>(own.size() * tile.size()), own.size(),
                                  tile.size()};
        worker.queue().model().multiply(states.slice(own), weight->matrix, nullptr, logits.data);
        if (cap != 0)
          worker.queue().model().activate(logits, {math::Activation::Kind::soft_cap, cap}, nullptr);
        for (Count row = own.begin; row < own.end; ++row) {
          const std::span values(logits.data + (row - own.begin) * tile.size(), tile.size());
          float* out = at_logits->matrix.data + row * tile.size();
          differentiates ? positions[row].differentiate(values.data(), tile, tile.end == layer.rows(), out)
                         : positions[row].add_to_total(values);
          for (Count i = 0; differentiates && cap != 0 && i < tile.size(); ++i)
            out[i] *= 1 - values[i] * values[i] / (cap * cap);
        }
        if (differentiates)
          cpu::compute({own.size(), states.columns, tile.size(), at_logits->matrix.slice(own).data,
                        tile.size(), weight->matrix.data, states.columns, false,
                        found.at_states->matrix.slice(own).data, states.columns, 1, true});
      });
      if (differentiates && visit.matrix)
        visit.matrix({{WeightRole::output}, tile, states, at_logits->matrix});
      batch.execution().advance((differentiates ? 2 : 1) * states.size() * tile.size());
    }
  }
  for (const PositionLoss& position : positions) found.loss += position.loss();
  return found;
}

}  // namespace quantscope
