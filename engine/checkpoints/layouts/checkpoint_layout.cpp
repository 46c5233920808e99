#include "engine/checkpoints/layouts/checkpoint_layout.h"

namespace quantscope {

const std::vector<CheckpointLayout>& checkpoint_layouts() {
  static const std::vector<CheckpointLayout> layouts = {
      safetensors_layout(),       gguf_layout(), packed_layout(), fp8_weights_layout(),
      undecoded_weights_layout(),  // after every decoder of weights, because it marks what they have left
      expert_stacks_layout(),      // last, because a stack must be decoded before it is sliced
  };
  return layouts;
}

void decode_layouts(RawCheckpoint& checkpoint, LayoutScope scope) {
  for (const CheckpointLayout& layout : checkpoint_layouts()) {
    if (layout.scope == scope && layout.decode != nullptr && layout.recognizes(checkpoint))
      layout.decode(checkpoint);
  }
}

}  // namespace quantscope
