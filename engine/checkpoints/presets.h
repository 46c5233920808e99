#pragma once

#include <string>

#include "engine/checkpoints/model_json.h"
#include "engine/core/rules.h"

namespace quantscope {

// Returns the built-in rules for the `model_type` of a config.json. They are empty if the model needs none.
Preset preset_for(const ModelConfig& config);

}  // namespace quantscope
