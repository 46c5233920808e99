// GPT-2's Conv1D stores its weight in by out. Libraries that quantize it put a linear layer in its place, and
// store that out by in. Such weights are turned back, so that they have the unquantized model's shape.
#include <algorithm>

#include "engine/checkpoints/layouts/checkpoint_layout.h"
#include "engine/checkpoints/presets.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

// This matrix has three outputs for each input, so its shape shows which way round it is stored.
bool is_turned_attention(const StoredTensor& tensor) {
  const TensorInfo& info = tensor.info;
  return info.name.ends_with(".attn.c_attn.weight") && info.has_values() && info.shape.size() == 2 &&
         info.shape[0] == 3 * info.shape[1];
}

void turn_conv1d_weights(RawCheckpoint& checkpoint) {
  const std::vector<AxisRule> conv1d = preset_for(checkpoint.config).axes;
  // A layer that the library has skipped keeps its plain type, and its orientation.
  const auto is_plain = [](const TensorInfo& info) { return dtype_named(info.stored_type).has_value(); };
  const bool turns_plain = is_plain(std::ranges::find_if(checkpoint.tensors, is_turned_attention)->info);
  for (StoredTensor& tensor : checkpoint.tensors) {
    TensorInfo& info = tensor.info;
    const auto matches = [&](const AxisRule& rule) { return glob_matches(rule.pattern, info.name); };
    if (!info.has_values() || info.shape.size() != 2 || (is_plain(info) && !turns_plain) ||
        std::ranges::none_of(conv1d, matches))
      continue;
    const Shape strides = info.strides.empty() ? row_major_strides(info.shape) : info.strides;
    std::ranges::reverse(info.shape);
    set_strides(info, {strides[1], strides[0]});
  }
}

}  // namespace

CheckpointLayout conv1d_weights_layout() {
  return {.name = "conv1d-weights",
          .recognizes =
              [](const RawCheckpoint& checkpoint) {
                return checkpoint.config.model_type == "gpt2" &&
                       std::ranges::any_of(checkpoint.tensors, is_turned_attention);
              },
          .decode = turn_conv1d_weights};
}

}  // namespace quantscope
