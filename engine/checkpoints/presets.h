#pragma once

#include <string>

#include "engine/checkpoints/model_json.h"
#include "engine/core/rules.h"
#include "engine/io/stored_tensor.h"

namespace quantscope {

// Returns the built-in rules for the `model_type` of a config.json. They are empty if the model needs none.
Preset preset_for(const ModelConfig& config, const std::vector<Shard>& shards = {});

}  // namespace quantscope
