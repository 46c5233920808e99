// The first step of the method `awq`. It scales up the columns of a matrix that meet large inputs, so that
// they are rounded more finely, and folds the inverse into what comes before. The layer computes the same as
// before.
#pragma once

#include <set>

#include "engine/calibration/methods/hessian.h"
#include "engine/model/batch_run.h"

namespace quantscope {

// The diagonal of H for the input of each matrix.
using LayerInputs = std::map<WeightId, Hessian>;

// Changes the weights and `inputs` in place, and returns the norms and biases that have changed. Their new
// values are exact in the types of their tensors. `format_of` gives null for a matrix that is not to be
// quantized, and no such matrix is touched.
std::set<WeightId> scale_channels(const BatchRun& batch, const Layer& layer, const LayerWeights& weights,
                                  LayerInputs& inputs,
                                  const std::function<const Format*(const WeightId&)>& format_of);

}  // namespace quantscope
