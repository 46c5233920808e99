#include "engine/training/rounding/input_quantizer.h"

#include <algorithm>

namespace quantscope {

void InputQuantizer::forward(std::size_t site, std::span<float> values, Count columns,
                             std::optional<Count> update) {
  if (!sites_.contains(site))
    sites_.emplace(
        site, Site{{context_, "the input of a matrix", columns, stream_for(Draw::input_rounding, site)}});
  Site& own = sites_.at(site);
  own.unrounded.assign(values.begin(), values.end());
  own.update = update.value_or(0);
  own.quantizer.forward(own.unrounded, values.data(), update);
  // Rounding would hide an overflow, which must reach the loss.
  if (!all_finite(own.unrounded)) std::ranges::copy(own.unrounded, values.begin());
}

void InputQuantizer::backward(std::size_t site, std::span<float> values, float* gradient) {
  Site& own = sites_.at(site);
  own.quantizer.backward(own.unrounded, gradient, own.update);
  std::ranges::copy(own.unrounded, values.begin());
}

bool InputQuantizer::learn(const math::AdamStep& adam) {
  for (auto& [index, site] : sites_) site.quantizer.learn(adam);
  return std::ranges::all_of(sites_,
                             [](const auto& entry) { return entry.second.quantizer.has_finite_steps(); });
}

bool InputQuantizer::has_collapsed_step() const {
  return std::ranges::any_of(sites_,
                             [](const auto& entry) { return entry.second.quantizer.has_collapsed_step(); });
}

}  // namespace quantscope
