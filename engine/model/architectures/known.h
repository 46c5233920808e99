// The architectures that we know, and the names that many of them share.
#pragma once

#include "engine/model/architectures.h"

namespace quantscope {

Architecture gemma3_architecture();
Architecture gpt2_architecture();
Architecture llama_architecture();
Architecture mistral_architecture();
Architecture qwen2_architecture();
Architecture qwen3_architecture();
Architecture qwen3_moe_architecture();

// We know only how these are converted to GGUF.
Architecture gemma_architecture();
Architecture gemma2_architecture();
Architecture mixtral_architecture();
Architecture phi3_architecture();
Architecture qwen2_moe_architecture();

// These two are for Architecture::window. The first gives every layer the config's window, if it has one.
Count common_window(const RunSettings& settings, Count layer);
Count qwen_window(const RunSettings& settings, Count layer);
// Returns whether a layer of a model with experts has them, as Qwen's settings choose.
bool has_experts(const RunSettings& settings, Count layer);

WeightNames operator+(WeightNames first, const WeightNames& second);

// All that Llama has.
WeightNames llama_names();
// The same, with norms after the attention and after the feed-forward network too.
WeightNames gemma2_names();
WeightNames head_norm_names();
WeightNames expert_names();

std::map<WeightRole, WeightChange> gemma_norm_changes();

}  // namespace quantscope
