// The layers that are quantized already leave errors in the hidden state. Before `gptq` rounds a matrix that
// adds to that state, it changes the matrix so that it takes back the part of those errors that its input
// predicts.
#pragma once

#include "engine/calibration/methods/hessian.h"
#include "engine/model/batch_run.h"

namespace quantscope {

// The state should become `wanted` when inputs * transpose(weight) + bias is added to `state`.
struct Drift {
  DeviceMatrix state;
  DeviceMatrix wanted;
  DeviceMatrix inputs;
  const float* bias;  // may be null
};

// Changes the weight in place, by ridge regression. `hessian` is the full one of the inputs.
void correct_drift(BatchRun& batch, const Drift& drift, const Hessian& hessian, DeviceMatrix weight);

}  // namespace quantscope
