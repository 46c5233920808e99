#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/compute/backend.h"

namespace quantscope {

// The values that --backend takes, `auto` first.
const std::vector<std::string>& backend_names();

// Throws, with the cause, when the backend is unknown or cannot be used.
const Backend& find_backend(std::string_view name);

// Those that can be used here, but for the reference.
std::vector<const Backend*> tuned_backends();

// Of the usable card, or nothing.
std::string card_name();

}  // namespace quantscope
