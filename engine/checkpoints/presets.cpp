#include "engine/checkpoints/presets.h"

namespace quantscope {

Preset preset_for(const std::string& model_type) {
  Preset preset{.model_type = model_type};
  // These store their linear layers as Conv1D, whose weight is [in, out].
  if (model_type == "gpt2" || model_type == "openai-gpt" || model_type == "imagegpt") {
    preset.axes = {
        {"*.c_attn.weight", 1}, {"*.q_attn.weight", 1}, {"*.c_proj.weight", 1}, {"*.c_fc.weight", 1}};
    preset.exclude = {"*.attn.bias", "*.crossattention.bias", "*.masked_bias"};
  } else if (model_type == "gptj" || model_type == "gpt_neo" || model_type == "gpt_neox") {
    preset.exclude = {"*.attn.bias", "*.attention.bias", "*.masked_bias", "*.rotary_emb.inv_freq"};
  }
  return preset;
}

}  // namespace quantscope
