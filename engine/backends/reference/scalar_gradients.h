// Plain loops over engine/math/ste.h. The cpu backend gives them what does not fill a vector.
#pragma once

#include "engine/backends/gradient_kernels.h"

namespace quantscope {

GradientKernels& scalar_gradient_kernels();

}  // namespace quantscope
