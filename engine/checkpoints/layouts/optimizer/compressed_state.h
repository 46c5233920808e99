// Optimizer state that is stored in less than its full size.
#pragma once

#include "engine/checkpoints/layouts/checkpoint_layout.h"

namespace quantscope {

// Decodes bitsandbytes' 8-bit moments, and rebuilds Adafactor's second moments from their factors. The
// tensors must already be marked as optimizer state. Their scales, tables and factors are no longer listed.
void decode_compressed_state(RawCheckpoint& checkpoint);

}  // namespace quantscope
