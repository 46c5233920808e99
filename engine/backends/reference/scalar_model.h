// A language model's kernels as plain loops, with their sums in double precision.
#pragma once

#include "engine/backends/model_kernels.h"

namespace quantscope {

ModelKernels& scalar_model_kernels();

}  // namespace quantscope
