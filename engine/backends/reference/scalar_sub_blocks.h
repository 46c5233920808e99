#pragma once

#include "engine/formats/sub_block_kernels.h"

namespace quantscope {

const SubBlockKernels& scalar_sub_block_kernels();

}  // namespace quantscope
