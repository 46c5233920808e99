#pragma once

#include "engine/checkpoints/layouts/checkpoint_layout.h"

namespace quantscope {

// llama.cpp multiplies NAME.weight by NAME.scale, which holds one number, or one for each expert. NVFP4, FP8
// and BitNet models have such scales. This makes each a part of its weight, which must already be decoded.
void absorb_gguf_scales(RawCheckpoint& checkpoint);

}  // namespace quantscope
