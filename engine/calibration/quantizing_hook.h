// Quantizes activations, keys and values while a model runs.
#pragma once

#include "engine/calibration/input_statistics.h"

namespace quantscope {

struct ActivationRecipe {
  std::optional<Format> inputs;  // of the layers' matrices
  std::optional<Format> cache;   // the keys and values
  WeightGroup kept;              // the matrices whose inputs stay as they are
  SiteStatistics calibration;    // gives static scales. Where it has none, each window gives its own
};

// Returns an empty hook if the recipe has no format.
Hook quantizing_hook(ActivationRecipe recipe);

}  // namespace quantscope
