// The scalar implementation of SubBlockKernels.
#pragma once

#include "engine/formats/sub_block_kernels.h"

namespace quantscope {

// Returns the reference backend's implementation, which handles one sub-block at a time.
const SubBlockKernels& scalar_sub_block_kernels();

}  // namespace quantscope
