#include "engine/training/rounding/weight_quantizer.h"

#include <algorithm>
#include <atomic>

namespace quantscope {
namespace {

void count_strip(Strips& strips, const Formula& formula, const Oscillations& oscillations,
                 WeightCensus& census) {
  const Grid& grid = strips.grid();
  census.weights += strips.positions().size();
  census.dead += static_cast<Count>(std::ranges::count(strips.gradients(formula, nullptr), 0.0F));
  const FloatSpan in_steps = strips.in_steps();
  for (Count i = 0; i < in_steps.size(); ++i) {
    const Count oscillates = oscillations.oscillates(strips.positions().begin + i) ? 1 : 0;
    census.oscillating += oscillates;
    const float u = in_steps[i];
    if (std::isnan(u) || u <= grid.lowest() || u >= grid.highest()) continue;
    const float from_level = (u - strips.levels()[i]) / grid.gap_at(u);
    const float place = std::clamp(from_level + (from_level < 0 ? 1.0F : 0.0F), 0.0F, 0.999F);
    const auto bin = static_cast<std::size_t>(place * WeightCensus::kBins);
    ++census.places[bin];
    census.oscillating_places[bin] += oscillates;
  }
}

}  // namespace

void WeightCensus::operator+=(const WeightCensus& other) {
  weights += other.weights;
  dead += other.dead;
  oscillating += other.oscillating;
  for (std::size_t bin = 0; bin < kBins; ++bin) {
    places[bin] += other.places[bin];
    oscillating_places[bin] += other.oscillating_places[bin];
  }
}

WeightQuantizer::WeightQuantizer(const FakeQuantizer& definition, std::vector<QuantizedTensor> tensors,
                                 std::uint64_t seed, Execution& execution, WorkerQueue& worker)
    : context_(definition, seed, execution, worker), tensors_(std::move(tensors)) {
  for (const QuantizedTensor& tensor : tensors_) {
    quantizers_.emplace_back(context_, tensor.name, tensor.columns, stream_for(Draw::rounding, tensor.index));
    oscillations_.emplace_back(tensor.size());
    weights_ += tensor.size();
  }
}

void WeightQuantizer::for_each_tensor(const std::function<Execution::Merge(std::size_t)>& work) const {
  constexpr Count kLeastForThreads = 100'000;
  if (weights_ >= kLeastForThreads) return context_.execution.run_in_order(tensors_.size(), work);
  for (std::size_t which = 0; which < tensors_.size(); ++which) {
    if (const Execution::Merge merge = work(which)) merge();
  }
}

void WeightQuantizer::forward(Network& network, Tensors& rounded, bool is_scored) {
  const bool follows = followed_ != network.update;
  const bool rounds_again = is_scored && context_.grid.kind() == GridKind::stochastic;
  std::atomic<Count> flips = 0;
  rounded.resize(tensors_.size());
  for_each_tensor([&](std::size_t which) {
    FloatSpan& values = network.tensors[tensors_[which].index];
    rounded[which].resize(values.size());
    const auto follow = [&](Strips& strips) {
      if (follows) flips += oscillations_[which].follow(strips.positions().begin, strips.ranks());
    };
    quantizers_[which].forward(values, rounded[which].data(), network.update, follow);
    if (rounds_again) quantizers_[which].forward(values, rounded[which].data(), std::nullopt);
    if (!followed_) oscillations_[which].start_here();
    values = rounded[which];
    return Execution::Merge();
  });
  if (follows && followed_) flip_rate_ = static_cast<double>(flips) / static_cast<double>(weights_);
  followed_ = network.update;
}

void WeightQuantizer::backward(const Tensors& parameters, Tensors& gradients, Count update,
                               const math::AdamStep& adam) {
  for_each_tensor([&](std::size_t which) -> Execution::Merge {
    const std::size_t index = tensors_[which].index;
    quantizers_[which].backward(parameters[index], gradients[index].data(), update);
    return [this, which, &adam] { quantizers_[which].learn(adam); };
  });
}

std::vector<WeightCensus> WeightQuantizer::census(const Tensors& parameters) const {
  std::vector<WeightCensus> all(tensors_.size());
  for_each_tensor([&](std::size_t which) {
    quantizers_[which].visit(
        parameters[tensors_[which].index], std::nullopt, [&](Strips& strips) -> Execution::Merge {
          WeightCensus part;
          while (strips.next())
            count_strip(strips, context_.definition.estimator.input, oscillations_[which], part);
          return [&total = all[which], part] { total += part; };
        });
    return Execution::Merge();
  });
  return all;
}

bool WeightQuantizer::has_collapsed_step() const {
  return std::ranges::any_of(quantizers_, &TensorQuantizer::has_collapsed_step);
}

bool WeightQuantizer::has_finite_steps() const {
  return std::ranges::all_of(quantizers_, &TensorQuantizer::has_finite_steps);
}

}  // namespace quantscope
