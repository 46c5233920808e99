#include "engine/checkpoints/presets.h"
#include <algorithm>
#include <initializer_list>

namespace quantscope {

namespace {

Preset preset_of_type(const std::string& model_type) {
  const auto is_one_of = [&](std::initializer_list<const char*> types) {
    return std::ranges::count(types, model_type) > 0;
  };
  Preset preset{.model_type = model_type};
  if (is_one_of({"gpt2", "openai-gpt", "imagegpt", "decision_transformer"})) {
    // These store their linear layers as Conv1D, whose weight is [in, out].
    preset.axes = {
        {"*.c_attn.weight", 1}, {"*.q_attn.weight", 1}, {"*.c_proj.weight", 1}, {"*.c_fc.weight", 1}};
    preset.exclude = {"*.attn.bias", "*.crossattention.bias", "*.masked_bias"};
  } else if (is_one_of({"gptj", "gpt_neo", "gpt_neox"})) {
    preset.exclude = {"*.attn.bias", "*.attention.bias", "*.masked_bias", "*.rotary_emb.inv_freq"};
  } else if (is_one_of({"gpt_oss", "llama4", "llama4_text", "openai_privacy_filter", "qwen3_vl_moe", "aria",
                        "aria_text"})) {
    // These store their stacks as [experts, in, out].
    preset.axes = {{"*.experts.gate_up_proj.*", 1}, {"*.experts.down_proj.*", 1}};
    if (model_type.starts_with("aria")) preset.axes.push_back({"*.experts.fc[12].weight.*", 1});
  }
  return preset;
}

}  // namespace

Preset preset_for(const ModelConfig& config, const std::vector<Shard>& shards) {
  // Qwen3-VL is published with its inputs first, but transformers saves it with its outputs first.
  for (const Shard& shard : shards) {
    for (const StoredTensor& stack : shard.tensors) {
      const Shape& shape = stack.info.shape;
      if (config.model_type == "qwen3_vl_moe" && stack.info.name.ends_with("experts.down_proj") &&
          shape.size() == 3 && shape[1] == config.hidden_size)
        return {};
    }
  }
  Preset preset = preset_of_type(config.model_type);
  return preset.empty() && !config.text_model_type.empty() ? preset_of_type(config.text_model_type) : preset;
}

}  // namespace quantscope
