// The estimators' kernels as plain loops over engine/math/ste.h. The cpu backend also uses them for the
// values that do not fill a vector.
#pragma once

#include "engine/backends/gradient_kernels.h"

namespace quantscope {

GradientKernels& scalar_gradient_kernels();

}  // namespace quantscope
