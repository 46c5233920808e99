// Plain loops over engine/math/adam.h. The cpu backend gives them what does not fill a vector.
#pragma once

#include "engine/backends/adam_kernels.h"

namespace quantscope {

AdamKernels& scalar_adam_kernels();

}  // namespace quantscope
