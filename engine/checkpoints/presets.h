#pragma once

#include <string>

#include "engine/core/rules.h"

namespace quantscope {

// Returns the built-in rules for the `model_type` of a config.json. They are empty if the model needs none.
Preset preset_for(const std::string& model_type);

}  // namespace quantscope
