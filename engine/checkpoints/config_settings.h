#pragma once

#include "engine/core/model_settings.h"
#include "engine/io/json/json_file.h"

namespace quantscope {

// Flattens a config.json. It leaves out the names of labels, and the settings of the quantization.
ModelSettings settings_in_config(const Json& config);

}  // namespace quantscope
