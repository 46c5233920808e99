// Adam's kernels as plain loops over engine/math/adam.h. The cpu backend also uses them for the values that
// do not fill a vector.
#pragma once

#include "engine/backends/adam_kernels.h"

namespace quantscope {

AdamKernels& scalar_adam_kernels();

}  // namespace quantscope
