#pragma once

#include <string>

#include "engine/core/rules.h"

namespace quantscope {

// By the `model_type` of a config.json. Empty for a kind of model that needs no rules.
Preset preset_for(const std::string& model_type);

}  // namespace quantscope
