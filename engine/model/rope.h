// Rotary position embeddings, with the scaled forms that `transformers` has.
#pragma once

#include <span>

#include "engine/model/graph.h"
#include "engine/model/run_settings.h"

namespace quantscope {

// Returns the model's rotation for windows of `context` tokens. `divisors` are the values of a GGUF file's
// rope_freqs tensor, and are otherwise empty.
op::Rotate scaled_rope(const RunSettings& settings, Count context, std::span<const float> divisors);

// Returns what each pair's plain frequency is divided by, as a rope_freqs tensor holds it.
std::vector<float> rope_divisors(const RunSettings& settings);

// Returns the rotation of the layers with a sliding window, for models in which those have one of their own.
op::Rotate local_rope(const RunSettings& settings, Count context);

}  // namespace quantscope
