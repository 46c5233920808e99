#include "engine/checkpoints/layouts/checkpoint_layout.h"

namespace quantscope {

const std::vector<CheckpointLayout>& checkpoint_layouts() {
  static const std::vector<CheckpointLayout> layouts = {
      // These are the containers.
      safetensors_layout(), gguf_layout(), packed_layout(), torchao_metadata_layout(),
      // These decode what a file builds from several arrays, and then set optimizer state apart. That needs
      // the weights in the order of their files, which the layouts below do not keep.
      torchao_arrays_layout(), quantized_modules_layout(), tensor_parts_layout(), optimizer_layout(),
      // These decode packed weights. FP8 comes last, because it also reads the arrays that the others have
      // left.
      gptq_layout(), bitsandbytes_layout(), compressed_tensors_layout(), bit_planes_layout(),
      fp4_weights_layout(), mlx_layout(), scaled_bytes_layout(),
      // These sort out the rest. A stack must be decoded before it is sliced.
      buffers_layout(), unread_weights_layout(), conv1d_weights_layout(), tied_weights_layout(),
      expert_stacks_layout()};
  return layouts;
}

void decode_layouts(RawCheckpoint& checkpoint, LayoutScope scope) {
  for (const CheckpointLayout& layout : checkpoint_layouts()) {
    if (layout.scope == scope && layout.decode != nullptr && layout.recognizes(checkpoint))
      layout.decode(checkpoint);
  }
}

}  // namespace quantscope
