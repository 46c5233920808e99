#pragma once

#include "engine/formats/part_kernels.h"

namespace quantscope {

const PartKernels& scalar_part_kernels();

}  // namespace quantscope
